import type { JSX } from 'preact';
import { useCallback, useMemo, useState } from 'preact/hooks';
import { CompareRequest_Base } from 'proto/experiments_pb';
import { ProfileRequest_Grouping } from 'proto/queries_pb';
import { Failure_Code } from 'proto/rankscope_pb';
import { formatCount } from '../base/format';
import { sum, toggled } from '../base/lists';
import { Report } from '../data/report';
import { exactly, patternOf } from '../data/scope';
import { RequestError } from '../net/connection';
import type { Row, Table } from '../net/table';
import { CATEGORIES } from '../timeline/palette';
import { type Answer, useAnswer } from '../ui/answer';
import { AnswerView, Choice, Swatch } from '../ui/controls';
import { type ColumnStyle, DataTable, sorted, type Sorting } from '../ui/data_table';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import type { Scope } from '../ui/scope';
import { CallTree } from './call_tree';
import { Change, useComparison, withChanges } from './change';
import { Durations } from './durations';
import { functionColorOf, FunctionName, useHighlighting } from './function_name';
import { hasTracks, type Panel } from './panel';
import { Spread } from './spread';

const MOST_ROWS = 20_000;
const INDENT = 12;
const MOST_INDENTS = 30;
const FORMS = { flat: 'Flat', tree: 'Tree', category: 'Categories' };
const { FUNCTION, TREE, CATEGORY } = ProfileRequest_Grouping;
const GROUPINGS = { flat: FUNCTION, tree: TREE, category: CATEGORY };
const OPTIONS = { flat: [], tree: ['--tree'], category: ['--by=category'] };
const CHARTS = { exclusive_ns: 'Self', inclusive_ns: 'Total', calls: 'Histogram' };

type Form = keyof typeof FORMS;

const totalTime = ({ rows }: Table): number => sum(rows.map((row) => row.number('exclusive_ns')));

function CategoryName({ row }: { row: Row }): JSX.Element {
  const category = Object.values(CATEGORIES).find(({ key }) => key === row.text('category'));
  return (
    <>
      {category && <Swatch color={category.color} />}
      {category?.name ?? row.text('category')}
    </>
  );
}

function ProfileTable({ table }: { table: Table }): JSX.Element {
  const workspace = useWorkspace();
  const highlighting = useHighlighting();
  const [flipped, setFlipped] = useState<number[]>([]);
  const whole = useMemo(() => totalTime(table), [table]);
  const has = (column: string): boolean => table.columns.some(({ name }) => name === column);
  const tree = useMemo(
    () => (has('context') ? new CallTree(table.rows, whole, flipped) : undefined),
    [table, flipped],
  );
  const arrange = useCallback(
    (rows: readonly Row[], sorting?: Sorting) =>
      tree ? tree.visibleRows((siblings) => sorted(siblings, sorting)) : sorted(rows, sorting),
    [tree],
  );
  const twisty = (row: Row): JSX.Element => (
    <button
      class="twisty"
      aria-label="Callees"
      aria-expanded={tree?.isOpen(row)}
      disabled={tree?.isOpen(row) === undefined}
      style={{ marginLeft: Math.min(row.number('depth'), MOST_INDENTS) * INDENT }}
      onClick={(event) => {
        event.stopPropagation();
        setFlipped(toggled(flipped, row.number('context')));
      }}
    />
  );
  const columns: Record<string, ColumnStyle> = {
    function: { render: (row) => [tree && twisty(row), <FunctionName row={row} />] },
    ...(!has('function') && { category: { render: (row) => <CategoryName row={row} /> } }),
    exclusive_ns: { title: 'Self time', whole },
    change_ns: { title: 'Change from the base', render: (row) => <Change row={row} /> },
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

/** With the change from the base, if there is one. */
function useProfile(scope: Scope, form: Form): Answer<Table> {
  const { connection } = useWorkspace().trace;
  const sides = useComparison(scope);
  const { window, selection } = scope;
  const under = patternOf(useView('under'));
  const value = { window, selection, under, grouping: GROUPINGS[form], limit: BigInt(MOST_ROWS) };
  return useAnswer([value, sides], async (options) => {
    const asked = connection.table({ case: 'profile', value }, options);
    if (!sides) return asked;
    const baseline = sides.base === CompareRequest_Base.BASELINE;
    const baseValue = { ...value, window: sides.baseWindow };
    // The base may lack the tracks or the function to be under, which is no reason to hide the profile.
    const compared = Promise.all([
      connection.table({ case: 'profile', value: baseValue }, { ...options, baseline }),
      connection.tables({ case: 'compare', value: { ...sides, under, limit: 1n } }, options),
    ]).catch((error: unknown) => {
      if (!(error instanceof RequestError) || error.code !== Failure_Code.NOT_FOUND) throw error;
    });
    const [profile, base] = await Promise.all([asked, compared]);
    return base ? withChanges(profile, base[0], new Report(base[1])) : profile;
  });
}

/** One function's time in each process, or the lengths of its calls. */
function FunctionCharts({ row, excursion }: { row: Row; excursion: Excursion }): JSX.Element {
  const workspace = useWorkspace();
  const [chart, setChart] = useState<keyof typeof CHARTS>('exclusive_ns');
  const name = row.text('function');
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
        <Spread name={name} scope={excursion.scope} measure={chart} />
      ) : (
        <Durations name={name} color={functionColorOf(workspace, row)} excursion={excursion} />
      )}
    </div>
  );
}

function Profile(): JSX.Element {
  const excursion = useExcursion();
  const { scope, held } = excursion;
  const [search, under] = [useView('search'), useView('under')];
  const [form, setForm] = useState<Form>('flat');
  const answer = useProfile(scope, form);
  const table = answer.value;
  const functions = useMemo(() => {
    const rows = table?.rows.filter((row) => row.get('function') !== null) ?? [];
    return sorted(rows, { column: 'exclusive_ns', descending: true });
  }, [table]);
  const chosen = functions.find((row) => exactly(row.text('function')) === search) ?? functions[0];
  const options = [...OPTIONS[form], ...optionIf('under', under)];
  return (
    <div class="columns">
      <div class="column wide">
        <PanelBar scope={scope} held={held} table={table} command="profile" options={options}>
          <Choice label="Form" options={FORMS} value={form} onChange={setForm} />
          <UnderField />
          {functions.length === MOST_ROWS && (
            <span class="error">Only the first {formatCount(MOST_ROWS)} rows</span>
          )}
        </PanelBar>
        <AnswerView answer={answer}>{(profile) => <ProfileTable table={profile} />}</AnswerView>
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
