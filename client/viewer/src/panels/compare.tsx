import * as tables from 'generated/tables';
import type { CompareFunctionsRow, CompareRecord, CompareReport } from 'generated/tables';
import type { JSX } from 'preact';
import { formatCount, formatDuration, formatShare, signed } from '../base/format';
import { patternOf } from '../data/scope';
import { useReport } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { type Columns, DataTable } from '../ui/data_table';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import { type Scope, useScope } from '../ui/scope';
import { BaseNote, type Sides, useBaseline, useComparison } from './base_run';
import { Change } from './change';
import { FunctionName, useHighlighting } from './function_name';
import { hasTracks, type Panel } from './panel';

const MOST_ROWS = 20_000n;

const COLUMNS: Columns<CompareFunctionsRow> = {
  function: { render: (row) => <FunctionName row={row} /> },
  base_exclusive_ns: { title: 'Base self time' },
  new_exclusive_ns: { title: 'New self time' },
  change_ns: { title: 'Change', render: (row) => <Change row={row} /> },
  inclusive_change_ns: {
    title: 'Change in total time',
    render: (row) => signed(row.inclusive_change_ns, formatDuration),
  },
  base_calls: {},
  new_calls: {},
};

function summaryOf(record: CompareRecord): string {
  const change = record.elapsed_change;
  return [
    `Elapsed ${formatDuration(record.base_elapsed_ns)} → ${formatDuration(record.new_elapsed_ns)}`,
    change === undefined ? '' : ` (${signed(change, formatShare)})`,
    record.per_process
      ? `; means of ${formatCount(record.base_processes)} → ${formatCount(record.new_processes)} processes`
      : '',
  ].join('');
}

function MarkButton({ span }: Scope): JSX.Element {
  const { view } = useWorkspace();
  return (
    <button
      disabled={!span}
      title="Compare other times of this run with the one that is selected or on screen"
      onClick={() => view.update({ base: span })}
    >
      Mark as the base
    </button>
  );
}

function Changes({ report }: { report: CompareReport }): JSX.Element {
  const empty = 'Nothing ran on either side.';
  return <DataTable table={report.functions} columns={COLUMNS} empty={empty} {...useHighlighting()} />;
}

function Comparison(props: { scope: Scope; sides: Sides }): JSX.Element {
  const { scope, sides } = props;
  const [marked, under] = [useView('base'), useView('under')];
  const answer = useReport(tables.compare, {
    case: 'compare',
    value: { ...sides, under: patternOf(under), limit: MOST_ROWS },
  });
  const baseline = useBaseline();
  const base = marked
    ? [`--base-from=${marked.from}ns`, `--base-to=${marked.to}ns`]
    : (baseline?.sources ?? []).map((source) => `--baseline=${source}`);
  const options = [...base, ...optionIf('under', under)];
  return (
    <div class="column">
      <PanelBar
        scope={scope}
        table={answer.whole((report) => report.functions)}
        command="compare"
        options={options}
      >
        <MarkButton {...scope} />
        <UnderField />
        {answer.value && <span>{summaryOf(answer.value.record)}</span>}
      </PanelBar>
      <BaseNote />
      <AnswerView answer={answer}>{(report) => <Changes report={report} />}</AnswerView>
    </div>
  );
}

function Compare(): JSX.Element {
  const scope = useScope();
  const sides = useComparison(scope);
  if (sides) return <Comparison scope={scope} sides={sides} />;
  return (
    <div class="empty">
      <p>
        To compare two times of this run, drag over one, <MarkButton {...scope} /> and drag over the other.
      </p>
      <p>
        To compare with another run, start the server with <code>--baseline TRACE</code>.
      </p>
    </div>
  );
}

export const comparePanel: Panel = {
  id: 'compare',
  title: 'Compare',
  isAvailable: hasTracks,
  isInMenu: ({ info }) => !info.hasBaseline,
  Content: Compare,
};
