import type { JSX } from 'preact';
import { useCallback, useMemo, useState } from 'preact/hooks';
import { ProfileRequest_Grouping } from 'proto/queries_pb';
import { formatCount } from '../base/format';
import { sum, toggled } from '../base/lists';
import { exactly } from '../data/scope';
import type { Row, Table } from '../net/table';
import { toggleHighlight } from '../state/navigation';
import { Awaited, Choice, CopyCommand, ScopeNote, Swatch } from '../ui/controls';
import { type ColumnStyle, CopyCsv, DataTable, sorted, type Sorting } from '../ui/data_table';
import { useObserved, useScope, useTable, useView, useWorkspace } from '../ui/hooks';
import { CallTree } from './call_tree';
import { hasTracks, type Panel } from './panel';
import { Spread } from './spread';

const MOST_ROWS = 20_000;
const INDENT = 12;
const MOST_INDENTS = 30;

const totalTime = ({ rows }: Table): number => sum(rows.map((row) => row.number('exclusive_ns')));

function FunctionName({ row }: { row: Row }): JSX.Element {
  const { trace, palette } = useWorkspace();
  const func = trace.contexts.function(row.number('function_id'));
  return (
    <>
      {func ? <Swatch color={palette.functionColor(func)} /> : <span class="swatch" />}
      {row.text('function')}
    </>
  );
}

function ProfileTable({ table }: { table: Table }): JSX.Element {
  const workspace = useWorkspace();
  const search = useView('search');
  const [flipped, setFlipped] = useState<number[]>([]);
  useObserved(workspace.shownFunctions);
  const whole = useMemo(() => totalTime(table), [table]);
  const isTree = table.columns.some(({ name }) => name === 'context');
  const tree = useMemo(
    () => (isTree ? new CallTree(table.rows, whole, flipped) : undefined),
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
    exclusive_ns: { title: 'Self time', whole },
    inclusive_ns: { title: 'Total time', whole },
    ...(workspace.trace.info.slots !== undefined && { calls: {} }),
  };
  return (
    <DataTable
      table={table}
      columns={columns}
      arrange={arrange}
      empty="Nothing ran in this time."
      isCurrent={(row) => search === exactly(row.text('function'))}
      onClick={(row) => toggleHighlight(workspace, row.text('function'))}
    />
  );
}

function Profile(): JSX.Element {
  const scope = useScope();
  const search = useView('search');
  const [form, setForm] = useState<'flat' | 'tree'>('flat');
  const grouping = form === 'tree' ? ProfileRequest_Grouping.TREE : ProfileRequest_Grouping.FUNCTION;
  const { window, selection } = scope;
  const answer = useTable({
    case: 'profile',
    value: { window, selection, grouping, limit: BigInt(MOST_ROWS) },
  });
  const names = useMemo(() => {
    const bySelfTime = sorted(answer.value?.rows ?? [], { column: 'exclusive_ns', descending: true });
    return bySelfTime.map((row) => row.text('function'));
  }, [answer.value]);
  const chosen = names.find((name) => exactly(name) === search) ?? names[0];
  return (
    <div class="columns">
      <div class="column wide">
        <div class="bar">
          <Choice label="Form" options={{ flat: 'Flat', tree: 'Tree' }} value={form} onChange={setForm} />
          <ScopeNote scope={scope} />
          {names.length === MOST_ROWS && (
            <span class="error">Only the first {formatCount(MOST_ROWS)} rows</span>
          )}
          <div class="group end">
            <CopyCsv table={answer.value} />
            <CopyCommand command="profile" scope={scope} options={form === 'tree' ? ['--tree'] : []} />
          </div>
        </div>
        <Awaited answer={answer}>{(table) => <ProfileTable table={table} />}</Awaited>
      </div>
      {chosen !== undefined && <Spread name={chosen} scope={scope} />}
    </div>
  );
}

export const profilePanel: Panel = {
  id: 'profile',
  title: 'Profile',
  isAvailable: hasTracks,
  Content: Profile,
};
