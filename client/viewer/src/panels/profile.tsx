import * as tables from 'generated/tables';
import type { ProfileByCategoryRow, ProfileRow, ProfileTreeRow } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { ProfileRequest_Grouping } from 'proto/queries_pb';
import { briefName, formatDuration, formatShare } from '../base/format';
import { sum } from '../base/lists';
import { exactly } from '../data/scope';
import type { AskOptions, Connection } from '../net/connection';
import type { Table, TableSpec } from '../net/table';
import { CATEGORIES } from '../timeline/palette';
import { useAnswer, wholeTable } from '../ui/answer';
import { AnswerView, Choice, Meter, Swatch } from '../ui/controls';
import { type Columns, DataTable, sorted } from '../ui/data_table';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import type { Scope } from '../ui/scope';
import { useChoice } from '../ui/settings';
import { BaseNote, loadBase, type ProfileAsked, profileRequest, type Sides, useComparison } from './base_run';
import { useCallTree } from './call_tree';
import { Change, type Changes, isAnnotation, withChanges } from './change';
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

const has = ({ columns }: Table<Row>, column: keyof Row): boolean =>
  columns.some(({ name }) => name === column);
const workingTime = ({ rows }: Table<Row>): number =>
  sum(rows.map((row) => (isAnnotation(row) ? 0 : Number(row.exclusive_ns))));

const ANNOTATION = 'An annotation is no work, so it comes last and has no share of the time';

function CategoryName({ row }: { row: Row }): JSX.Element {
  const category = Object.values(CATEGORIES).find(({ key }) => key === row.category);
  return (
    <>
      {category && <Swatch color={category.color} />}
      {category?.name ?? (isAnnotation(row) ? 'Annotations, which are no work' : row.category)}
    </>
  );
}

function ProfileTable({ table, whole }: { table: Table<Row>; whole: number }): JSX.Element {
  const workspace = useWorkspace();
  const highlighting = useHighlighting();
  const nodes = useMemo(() => (has(table, 'context') ? table.rows.filter(isOfTree) : undefined), [table]);
  const { arrange, twisty } = useCallTree(nodes, whole);
  const withShare = (column: 'exclusive_ns' | 'inclusive_ns') => (row: Row) => {
    const share = Number(row[column]) / (whole || 1);
    return [
      formatDuration(row[column]),
      <span class={isAnnotation(row) ? 'unseen' : ''}>
        <span class="share">{formatShare(share)}</span>
        <Meter share={share} />
      </span>,
    ];
  };
  const columns: Columns<Row> = {
    ...(has(table, 'function')
      ? {
          function: {
            render: (row) => [
              isOfTree(row) && twisty(row),
              isOfFunction(row) && <FunctionName row={row} />,
              isAnnotation(row) && (
                <span class="note" title={ANNOTATION}>
                  {' '}
                  (annotation)
                </span>
              ),
            ],
          },
        }
      : { category: { render: (row) => <CategoryName row={row} /> } }),
    exclusive_ns: { title: 'Self time', render: withShare('exclusive_ns') },
    ...(has(table, 'change_ns') && {
      change_ns: { title: 'Change from the base', render: (row) => <Change row={row} /> },
    }),
    inclusive_ns: { title: 'Total time', render: withShare('inclusive_ns') },
    ...(workspace.trace.info.slots !== undefined && { calls: {} }),
  };
  return (
    <DataTable
      table={table}
      columns={columns}
      arrange={arrange}
      empty="Nothing ran in this time."
      {...(has(table, 'function') && highlighting)}
    />
  );
}

/** With the change from the base, if there are `sides` and the base has such a profile. */
async function loadProfile(
  connection: Connection,
  spec: TableSpec<Row>,
  value: ProfileAsked,
  sides: Sides | undefined,
  options?: AskOptions,
): Promise<Table<Row>> {
  const [profile, base] = await Promise.all([
    connection.table(spec, { case: 'profile', value }, options),
    sides && loadBase(connection, spec, value, sides, options),
  ]);
  return base ? withChanges(profile, base) : profile;
}

function useProfile(scope: Scope, form: Form) {
  const { connection } = useWorkspace().trace;
  const sides = useComparison(scope);
  const asked = profileRequest(scope, GROUPINGS[form], useView('under'));
  const load = async (value: ProfileAsked, options: AskOptions) => {
    const table = await loadProfile(connection, SPECS[form], { ...value, limit: MOST_ROWS }, sides, options);
    const byCategory = { case: 'profile', value: { ...value, grouping: CATEGORY } } as const;
    const all = table.isCut ? await connection.table(tables.profileByCategory, byCategory, options) : table;
    return { table, whole: workingTime(all), lacksBase: sides !== undefined && !has(table, 'change_ns') };
  };
  const answer = useAnswer([asked, sides], async (options) => {
    const profile = await load(asked, options);
    // Where there are only annotations, they are all that there is to show.
    return profile.whole > 0 ? profile : load({ ...asked, annotationsApart: false }, options);
  });
  return {
    ...answer,
    isCompared: sides !== undefined,
    whole: wholeTable(answer, answer.value?.table, () => loadProfile(connection, SPECS[form], asked, sides)),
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
          {briefName(name)}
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
    const longestFirst = sorted(rows, { column: 'exclusive_ns', descending: true });
    return [...longestFirst.filter((row) => !isAnnotation(row)), ...longestFirst.filter(isAnnotation)];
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
        {answer.isCompared && <BaseNote isLacking={answer.value?.lacksBase} />}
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
