// The account of a diagnosis: the parts that all time falls into.
import { STARTUP_COLOR, TRANSFER_COLOR, UNKNOWN_COLOR } from 'generated/colors';
import type { DiagnoseByIterationRow, DiagnosePartsRow, DiagnoseReport } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Category } from 'proto/frame_pb';
import { Column_Kind } from 'proto/table_pb';
import { greatest } from '../base/lists';
import { extended, type Table } from '../net/table';
import { CATEGORIES } from '../timeline/palette';
import { type Columns, DataTable } from '../ui/data_table';
import type { Excursion } from '../ui/excursion';
import { useCurrentRow } from '../ui/settings';
import { notable, PartLegend, type PartLook, partsOf, StackedBar } from '../ui/stacked_bar';
import { TrackName } from '../ui/track_name';
import { GPU_PARTS } from './gpu_words';

const PARTS: Record<keyof DiagnosePartsRow, PartLook> = {
  useful_ns: { name: 'Useful', color: CATEGORIES[Category.COMPUTE].color, meaning: 'Work' },
  waiting_ns: {
    name: 'Waiting',
    color: CATEGORIES[Category.COMMUNICATION].color,
    meaning: 'Waiting for another process',
  },
  transfer_ns: {
    name: 'Transfer',
    color: TRANSFER_COLOR,
    meaning: 'Communication after all partners have arrived',
  },
  threads_ns: {
    name: 'Threads',
    color: CATEGORIES[Category.SYNCHRONISATION].color,
    meaning: 'Barriers, locks and idle workers within a process',
  },
  gpu_idle_ns: { ...GPU_PARTS.idle_ns, name: 'GPU idle' },
  copy_ns: { ...GPU_PARTS.exposed_copy_ns, name: 'Copies' },
  io_ns: { name: 'I/O', color: CATEGORIES[Category.IO].color, meaning: 'Reading and writing files' },
  startup_ns: { name: 'Start-up', color: STARTUP_COLOR, meaning: 'Starting and ending MPI' },
  unknown_ns: { name: 'Unknown', color: UNKNOWN_COLOR, meaning: 'Time of which the trace says nothing' },
};

export const TRANSFER_PARTS = { wait_ns: PARTS.waiting_ns, transfer_ns: PARTS.transfer_ns };

/** Of a process, a thread or an iteration. */
export type BreakdownRow = DiagnosePartsRow &
  Partial<DiagnoseByIterationRow & { process: number | undefined; track: number }>;

export function Account({ account }: Pick<DiagnoseReport, 'account'>): JSX.Element {
  const parts = partsOf(PARTS, [Object.fromEntries(account.rows.map(({ part, ns }) => [`${part}_ns`, ns]))]);
  return (
    <div class="account" role="group" aria-label="Where the time went">
      <StackedBar parts={parts} />
      <PartLegend parts={parts} />
    </div>
  );
}

export function Breakdown(props: {
  table: Table<BreakdownRow>;
  by: 'process' | 'thread' | 'iteration';
  jump: Excursion['jump'];
}): JSX.Element {
  const { isCurrent, setCurrent } = useCurrentRow('row', (row: BreakdownRow) => [
    props.by,
    row.track,
    row.iteration,
  ]);
  const { table, longest, shown } = useMemo(() => {
    const withTotals = extended(props.table, { total_ns: Column_Kind.DURATION }, (row) => ({
      total_ns: partsOf(PARTS, [row]).reduce((total, { time }) => total + time, 0n),
    }));
    return {
      table: withTotals,
      longest: greatest(withTotals.rows.map((row) => Number(row.total_ns))),
      shown: notable(partsOf(PARTS, withTotals.rows)),
    };
  }, [props.table]);
  const names: Record<typeof props.by, Columns<BreakdownRow>> = {
    process: { process: { render: (row) => row.process ?? <TrackName track={row.track} /> } },
    thread: { track: { title: 'Thread or GPU', render: (row) => <TrackName track={row.track} /> } },
    iteration: { iteration: {}, name: {} },
  };
  const show = (row: BreakdownRow): void => {
    const { from_ns: from, to_ns: to, track } = row;
    setCurrent(row);
    if (track !== undefined) props.jump({ tracks: [track] });
    else if (from !== undefined && to !== undefined) props.jump({ span: { from, to } });
  };
  return (
    <DataTable
      table={table}
      columns={{
        ...names[props.by],
        total_ns: {
          title: 'All time',
          fills: true,
          render: (row) => <StackedBar parts={partsOf(PARTS, [row])} longest={longest} />,
        },
        ...Object.fromEntries(shown.map(({ key, name }) => [key, { title: name }])),
      }}
      isCurrent={isCurrent}
      onClick={show}
      empty={props.by === 'iteration' ? 'No iteration begins in this time.' : 'Nothing ran in this time.'}
    />
  );
}
