import type { JSX } from 'preact';
import { counted, formatCount, formatDuration, signed } from '../base/format';
import type { Row } from '../net/table';
import { commandLine } from '../state/command';
import { jumpTo } from '../state/navigation';
import { useReport } from '../ui/answer';
import { AnswerView, Facts } from '../ui/controls';
import { Copyable } from '../ui/copy';
import { DataTable, sorted, type Sorting } from '../ui/data_table';
import { useWorkspace } from '../ui/hooks';
import { PanelBar } from '../ui/panel_bar';
import { useScope } from '../ui/scope';
import type { Panel } from './panel';

const MOST_ROWS = 140_000n;

const COLUMNS = {
  process: {},
  host: { title: 'Node' },
  offset_ns: { title: 'Ahead by', render: (row: Row) => signed(row.bigint('offset_ns'), formatDuration) },
  drift_ppm: {
    title: 'Drift',
    render: (row: Row) => signed(row.number('drift_ppm'), (drift) => `${drift.toFixed(1)} ppm`),
  },
  evidence: { title: 'Messages and collectives' },
};

const errorOf = (row: Row): number => Math.abs(row.number('offset_ns'));

/** The worst clocks come first. */
function arrange(rows: readonly Row[], sorting: Sorting | undefined): readonly Row[] {
  return sorting ? sorted(rows, sorting) : [...rows].sort((a, b) => errorOf(b) - errorOf(a));
}

function Verdict({ record }: { record: Row }): JSX.Element {
  const { info } = useWorkspace().trace;
  const isAligned = record.get('aligned') === true;
  const isContradicted = record.bigint('backward_messages') + record.bigint('broken_collectives') > 0n;
  const canBeAligned = !isAligned && record.bigint('shifted_processes') > 0n;
  const count = (column: string): string =>
    formatCount(record.bigint(column)) +
    (canBeAligned ? ` (${formatCount(record.bigint(`${column}_after`))} once aligned)` : '');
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
            {counted(record.bigint('shifted_processes'), 'clock')} in every picture and answer, start the
            server with <code>--align-clocks</code>:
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
  const answer = useReport({ case: 'clocks', value: { selection: scope.selection, limit: MOST_ROWS } });
  const show = (row: Row): void => jumpTo(workspace, { process: row.number('process') });
  return (
    <div class="column">
      <PanelBar scope={scope} table={answer.whole('processes')} command="clocks" />
      <AnswerView answer={answer}>
        {(report) => (
          <div class="columns">
            <Verdict record={report.record} />
            <div class="column">
              <DataTable
                table={report.table('processes')}
                columns={COLUMNS}
                arrange={arrange}
                onClick={show}
              />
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
