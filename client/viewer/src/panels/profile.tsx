import * as tables from 'generated/tables';
import type { ProfileByCategoryRow, ProfileRow, ProfileTreeRow } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { CompareRequest_Base } from 'proto/experiments_pb';
import { ProfileRequest_Grouping } from 'proto/queries_pb';
import { Failure_Code } from 'proto/rankscope_pb';
import { sum } from '../base/lists';
import { exactly, patternOf } from '../data/scope';
import { type AskOptions, type Connection, RequestError } from '../net/connection';
import type { Table, TableSpec } from '../net/table';
import { CATEGORIES } from '../timeline/palette';
import { useAnswer, wholeTable } from '../ui/answer';
import { AnswerView, Choice, Swatch } from '../ui/controls';
import { type Columns, DataTable, sorted } from '../ui/data_table';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import type { Scope } from '../ui/scope';
import { useChoice } from '../ui/settings';
import { useCallTree } from './call_tree';
import { Change, type Changes, useComparison, withChanges } from './change';
import { Durations } from './durations';
import { functionColorOf, FunctionName, useHighlighting } from './function_name';
import { hasTracks, type Panel } from './panel';
import { Spread } from './spread';

const MOST_ROWS = 20_000n;
const FORMS = { flat: 'Flat', tree: 'Tree', category: 'Categories' };
const { FUNCTION, TREE, CATEGORY } = ProfileRequest_Grouping;
const GROUPINGS = { flat: FUNCTION, tree: TREE, category: CATEGORY };
const OPTIONS = { flat: [], tree: ['--tree'], category: ['--by=category'] };
const CHARTS = { exclusive_ns: 'Self', inclusive_ns: 'Total', calls: 'Histogram' };

type Form = keyof typeof FORMS;
/** Of any form. */
type Row = ProfileByCategoryRow & Partial<ProfileTreeRow & Changes>;

const SPECS: Record<Form, TableSpec<Row>> = {
  flat: tables.profile,
  tree: tables.profileTree,
  category: tables.profileByCategory,
};

const isOfFunction = (row: Row): row is Row & ProfileRow => row.function !== undefined;
const isOfTree = (row: Row): row is Row & ProfileTreeRow => row.context !== undefined;

const totalTime = ({ rows }: Table<Row>): number => sum(rows.map((row) => Number(row.exclusive_ns)));

function CategoryName({ row }: { row: Row }): JSX.Element {
  const category = Object.values(CATEGORIES).find(({ key }) => key === row.category);
  return (
    <>
      {category && <Swatch color={category.color} />}
      {category?.name ?? row.category}
    </>
  );
}

function ProfileTable({ table, whole }: { table: Table<Row>; whole: number }): JSX.Element {
  const workspace = useWorkspace();
  const highlighting = useHighlighting();
  const has = (column: keyof Row): boolean => table.columns.some(({ name }) => name === column);
  const nodes = useMemo(() => (has('context') ? table.rows.filter(isOfTree) : undefined), [table]);
  const { arrange, twisty } = useCallTree(nodes, whole);
  const columns: Columns<Row> = {
    ...(has('function')
      ? {
          function: {
            render: (row) => [isOfTree(row) && twisty(row), isOfFunction(row) && <FunctionName row={row} />],
          },
        }
      : { category: { render: (row) => <CategoryName row={row} /> } }),
    exclusive_ns: { title: 'Self time', whole },
    ...(has('change_ns') && {
      change_ns: { title: 'Change from the base', render: (row) => <Change row={row} /> },
    }),
    inclusive_ns: { title: 'Total time', whole },
    ...(workspace.trace.info.slots !== undefined && { calls: {} }),
  };
  return (
    <DataTable
      table={table}
      columns={columns}
      arrange={arrange}
      empty="Nothing ran in this time."
      {...(has('function') && highlighting)}
    />
  );
}

/** With the change from the base, if there are `sides`. */
async function loadProfile(
  connection: Connection,
  spec: TableSpec<Row>,
  value: ReturnType<typeof requestOf> & { limit?: bigint },
  sides: ReturnType<typeof useComparison>,
  options?: AskOptions,
): Promise<Table<Row>> {
  const asked = connection.table(spec, { case: 'profile', value }, options);
  if (!sides) return asked;
  const baseline = sides.base === CompareRequest_Base.BASELINE;
  const baseValue = { ...value, window: sides.baseWindow };
  // The base may lack the tracks or the function to be under, which is no reason to hide the profile.
  const compared = Promise.all([
    connection.table(spec, { case: 'profile', value: baseValue }, { ...options, baseline }),
    connection.report(
      tables.compare,
      { case: 'compare', value: { ...sides, under: value.under, limit: 1n } },
      options,
    ),
  ]).catch((error: unknown) => {
    if (!(error instanceof RequestError) || error.code !== Failure_Code.NOT_FOUND) throw error;
  });
  const [profile, base] = await Promise.all([asked, compared]);
  return base ? withChanges(profile, ...base) : profile;
}

function requestOf({ window, selection }: Scope, form: Form, under: string) {
  return { window, selection, under: patternOf(under), grouping: GROUPINGS[form] };
}

function useProfile(scope: Scope, form: Form) {
  const { connection } = useWorkspace().trace;
  const sides = useComparison(scope);
  const value = requestOf(scope, form, useView('under'));
  const answer = useAnswer([value, sides], async (options) => {
    const table = await loadProfile(connection, SPECS[form], { ...value, limit: MOST_ROWS }, sides, options);
    const byCategory = { case: 'profile', value: { ...value, grouping: CATEGORY } } as const;
    return {
      table,
      whole: totalTime(
        table.isCut ? await connection.table(tables.profileByCategory, byCategory, options) : table,
      ),
    };
  });
  return {
    ...answer,
    whole: wholeTable(answer, answer.value?.table, () => loadProfile(connection, SPECS[form], value, sides)),
  };
}

/** One function's time in each process, or the lengths of its calls. */
function FunctionCharts({ row, excursion }: { row: ProfileRow; excursion: Excursion }): JSX.Element {
  const workspace = useWorkspace();
  const [chart, setChart] = useChoice('chart', CHARTS);
  const name = row.function;
  const color = functionColorOf(workspace, row);
  const isSpread = chart !== 'calls';
  return (
    <div class="column">
      <div class="bar">
        <h2 title={name}>
          <span class="note">{isSpread ? 'Spread of ' : 'Calls of '}</span>
          {name}
        </h2>
        <div class="group end">
          <Choice label="Chart" options={CHARTS} value={chart} onChange={setChart} />
        </div>
      </div>
      {isSpread ? (
        <Spread name={name} color={color} scope={excursion.scope} inclusive={chart === 'inclusive_ns'} />
      ) : (
        <Durations name={name} color={color} excursion={excursion} />
      )}
    </div>
  );
}

function Profile(): JSX.Element {
  const excursion = useExcursion();
  const { scope, held } = excursion;
  const [search, under] = [useView('search'), useView('under')];
  const [form, setForm] = useChoice('form', FORMS);
  const answer = useProfile(scope, form);
  const table = answer.value?.table;
  const functions = useMemo(() => {
    const rows = table?.rows.filter(isOfFunction) ?? [];
    return sorted(rows, { column: 'exclusive_ns', descending: true });
  }, [table]);
  const chosen = functions.find((row) => exactly(row.function) === search) ?? functions[0];
  const options = [...OPTIONS[form], ...optionIf('under', under)];
  return (
    <div class="columns">
      <div class="column wide">
        <PanelBar scope={scope} held={held} table={answer.whole} command="profile" options={options}>
          <Choice label="Form" options={FORMS} value={form} onChange={setForm} />
          <UnderField />
        </PanelBar>
        <AnswerView answer={answer}>{(profile) => <ProfileTable {...profile} />}</AnswerView>
      </div>
      {chosen && <FunctionCharts row={chosen} excursion={excursion} />}
    </div>
  );
}

export const profilePanel: Panel = {
  id: 'profile',
  title: 'Profile',
  isAvailable: hasTracks,
  Content: Profile,
};
