import * as tables from 'generated/tables';
import type { CollectiveSummaryRow } from 'generated/tables';
import type { JSX } from 'preact';
import { formatBytes, formatDuration, formatShare } from '../base/format';
import { greatest } from '../base/lists';
import type { Table } from '../net/table';
import { useTable } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { DataTable } from '../ui/data_table';
import { type Excursion, useExcursion } from '../ui/excursion';
import { PanelBar } from '../ui/panel_bar';
import { useCurrentRow } from '../ui/settings';
import { PartLegend, partsOf, StackedBar } from '../ui/stacked_bar';
import { TRANSFER_PARTS } from './account';
import type { Panel } from './panel';

const MOST_ROWS = 20_000n;
const PARTS = {
  ...TRANSFER_PARTS,
  undivided_ns: {
    name: 'Only one member recorded',
    color: 0x68707c,
    meaning: 'Waiting cannot be told from transfer',
  },
};

const partsOfRows = (rows: readonly CollectiveSummaryRow[]) =>
  partsOf(
    PARTS,
    rows.map((row) => (row.wait_ns === undefined ? { undivided_ns: row.total_ns } : row)),
  );

function sizeOf({ min_bytes: least, max_bytes: most }: CollectiveSummaryRow): string {
  if (least === undefined || most === undefined) return '';
  return least === most ? formatBytes(least) : `${formatBytes(least)} – ${formatBytes(most + 1n)}`;
}

const lastOf = ({ last_process: process, last_share: share }: CollectiveSummaryRow) =>
  process !== undefined && [
    `${process}`,
    share !== undefined && <span class="share">{formatShare(share)}</span>,
  ];

function Summary({ table, jump }: { table: Table<CollectiveSummaryRow>; jump: Excursion['jump'] }) {
  const { isCurrent, setCurrent } = useCurrentRow('row', (row: CollectiveSummaryRow) => [
    row.operation,
    row.communicator,
    row.members,
    row.min_bytes,
  ]);
  const longest = greatest(table.rows.map((row) => Number(row.total_ns)));
  const show = (row: CollectiveSummaryRow): void => {
    setCurrent(row);
    jump({ process: row.last_process });
  };
  return (
    <DataTable
      table={table}
      columns={{
        operation: {},
        communicator: {},
        members: {},
        min_bytes: { title: 'Size', render: sizeOf },
        count: {},
        total_ns: {
          title: 'Time',
          fills: true,
          render: (row) => (
            <div class="measured">
              {formatDuration(row.total_ns)}
              <StackedBar parts={partsOfRows([row])} longest={longest} />
            </div>
          ),
        },
        wait_ns: { title: 'Waiting' },
        transfer_ns: {},
        algorithm_bytes_per_s: { title: 'Algorithm rate' },
        bus_bytes_per_s: { title: 'Bus rate' },
        last_process: { title: 'Most often last', render: lastOf },
      }}
      isCurrent={isCurrent}
      onClick={show}
      empty="No collective operation begins in this time."
    />
  );
}

function Collectives(): JSX.Element {
  const { scope, held, jump } = useExcursion();
  const value = { window: scope.window, selection: scope.selection, limit: MOST_ROWS };
  const answer = useTable(tables.collectiveSummary, { case: 'collectiveSummary', value });
  return (
    <div class="column">
      <PanelBar scope={scope} held={held} table={answer.whole} command="collectives" options={['--summary']}>
        {answer.value && <PartLegend parts={partsOfRows(answer.value.rows)} />}
      </PanelBar>
      <AnswerView answer={answer}>{(table) => <Summary table={table} jump={jump} />}</AnswerView>
    </div>
  );
}

export const collectivesPanel: Panel = {
  id: 'collectives',
  title: 'Collectives',
  isAvailable: ({ info }) => info.collectives > 0n,
  Content: Collectives,
};
