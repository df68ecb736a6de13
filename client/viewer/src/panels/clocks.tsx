import * as tables from 'generated/tables';
import type { ClocksProcessesRow, ClocksRecord } from 'generated/tables';
import type { JSX } from 'preact';
import { counted, formatCount, formatDuration, signed } from '../base/format';
import { commandLine } from '../state/command';
import { jumpTo } from '../state/navigation';
import { useReport } from '../ui/answer';
import { AnswerView, Facts } from '../ui/controls';
import { Copyable } from '../ui/copy';
import { type Columns, DataTable, sorted, type Sorting } from '../ui/data_table';
import { useWorkspace } from '../ui/hooks';
import { PanelBar } from '../ui/panel_bar';
import { useScope } from '../ui/scope';
import type { Panel } from './panel';

const MOST_ROWS = 140_000n;

const COLUMNS: Columns<ClocksProcessesRow> = {
  process: {},
  host: { title: 'Node' },
  offset_ns: { title: 'Ahead by', render: (row) => signed(row.offset_ns, formatDuration) },
  drift_ppm: {
    title: 'Drift',
    render: (row) => signed(row.drift_ppm, (drift) => `${drift.toFixed(1)} ppm`),
  },
  evidence: { title: 'Messages and collectives' },
};

const errorOf = (row: ClocksProcessesRow): number => Math.abs(Number(row.offset_ns));

/** The worst clocks come first. */
function arrange(
  rows: readonly ClocksProcessesRow[],
  sorting: Sorting | undefined,
): readonly ClocksProcessesRow[] {
  return sorting ? sorted(rows, sorting) : [...rows].sort((a, b) => errorOf(b) - errorOf(a));
}

function Verdict({ record }: { record: ClocksRecord }): JSX.Element {
  const { info } = useWorkspace().trace;
  const isAligned = record.aligned;
  const isContradicted = record.backward_messages + record.broken_collectives > 0;
  const canBeAligned = !isAligned && record.shifted_processes > 0;
  const count = (column: 'backward_messages' | 'broken_collectives'): string =>
    formatCount(record[column]) +
    (canBeAligned ? ` (${formatCount(record[`${column}_after`])} once aligned)` : '');
  return (
    <section class="column scrolls ruled">
      <h2>{isContradicted ? 'The clocks disagree' : 'Nothing contradicts the clocks'}</h2>
      <Facts
        facts={[
          [
            'Alignment',
            isAligned ? 'On: all times are corrected; this is what remains' : 'Off: times are as recorded',
          ],
          ['Messages that arrive before they leave', count('backward_messages')],
          ['Collectives left before all have entered', count('broken_collectives')],
        ]}
      />
      {canBeAligned && (
        <>
          <p>
            Waiting times may be off by as much as the clocks. To correct{' '}
            {counted(record.shifted_processes, 'clock')} in every picture and answer, start the server with{' '}
            <code>--align-clocks</code>:
          </p>
          <Copyable text={commandLine('view', info, {}, ['--align-clocks'])} />
        </>
      )}
    </section>
  );
}

function Clocks(): JSX.Element {
  const workspace = useWorkspace();
  // The whole trace is the evidence, whatever time is selected.
  const scope = { ...useScope(), span: undefined };
  const answer = useReport(tables.clocks, {
    case: 'clocks',
    value: { selection: scope.selection, limit: MOST_ROWS },
  });
  const show = (row: ClocksProcessesRow): void => jumpTo(workspace, { process: row.process });
  return (
    <div class="column">
      <PanelBar scope={scope} table={answer.whole((report) => report.processes)} command="clocks" />
      <AnswerView answer={answer}>
        {(report) => (
          <div class="columns">
            <Verdict record={report.record} />
            <div class="column">
              <DataTable table={report.processes} columns={COLUMNS} arrange={arrange} onClick={show} />
            </div>
          </div>
        )}
      </AnswerView>
    </div>
  );
}

export const clocksPanel: Panel = {
  id: 'clocks',
  title: 'Clocks',
  isAvailable: ({ info }) => info.messages + info.collectives > 0n,
  isInMenu: ({ info }) => info.backwardMessages === 0n,
  Content: Clocks,
};
