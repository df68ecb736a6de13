// Where the time of each GPU goes, and why it idles.
import type { GpuDevicesByIterationRow, GpuDevicesRow, GpuIdleRow } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { briefName, formatShare } from '../base/format';
import { greatest } from '../base/lists';
import type { Table } from '../net/table';
import type { Evidence } from '../state/navigation';
import { DataTable } from '../ui/data_table';
import { useCurrentRow } from '../ui/settings';
import { PartLegend, partsOf, StackedBar } from '../ui/stacked_bar';
import { causeOf, deviceName, exampleOf, GPU_PARTS } from './gpu_words';

type OfIteration = Partial<Pick<GpuDevicesByIterationRow, 'iteration' | 'name'>>;
type DeviceRow = GpuDevicesRow & OfIteration;

export interface DeviceTables {
  readonly devices: Table<DeviceRow>;
  readonly idle: Table<GpuIdleRow & OfIteration>;
}

const isSame = (a: OfIteration & { track: number }, b: OfIteration & { track: number }): boolean =>
  a.track === b.track && a.iteration === b.iteration;

/** `whole` is the time that shares are of. */
export function IdleCauses(props: {
  table: Table<GpuIdleRow>;
  whole: bigint;
  jump: (evidence: Evidence) => void;
}): JSX.Element {
  const { isCurrent, setCurrent } = useCurrentRow('cause', (row: GpuIdleRow) => [
    row.track,
    row.cause,
    row.function,
  ]);
  const show = (row: GpuIdleRow): void => {
    setCurrent(row);
    props.jump(exampleOf(row));
  };
  const describe = (row: GpuIdleRow): JSX.Element => {
    const { name, meaning } = causeOf(row);
    return (
      <span title={`The GPU is idle: ${meaning}.\n${row.function ?? ''}`.trim()}>
        {name}
        {row.function !== undefined && <span class="note"> in </span>}
        {briefName(row.function ?? '')}
        {row.function === undefined && row.cause === 'host' && (
          <span class="note"> in no named function</span>
        )}
      </span>
    );
  };
  return (
    <DataTable
      table={props.table}
      columns={{
        function: { title: 'Why it idles', render: describe },
        idle_ns: { title: 'Idle', whole: Number(props.whole) },
      }}
      isCurrent={isCurrent}
      onClick={show}
      empty="The GPU is never idle in this time."
    />
  );
}

export function Devices(props: DeviceTables & { jump: (evidence: Evidence) => void }): JSX.Element {
  const { devices, idle, jump } = props;
  const { isCurrent, setCurrent } = useCurrentRow('device', (row: DeviceRow) => [row.track, row.iteration]);
  const { parts, longest, idlest } = useMemo(
    () => ({
      parts: partsOf(GPU_PARTS, devices.rows),
      longest: greatest(devices.rows.map((row) => Number(row.span_ns))),
      idlest: devices.rows.reduce(
        (most, row) => (most && most.idle_ns >= row.idle_ns ? most : row),
        devices.rows[0],
      ),
    }),
    [devices],
  );
  const chosen = devices.rows.find(isCurrent) ?? idlest;
  const causes = useMemo(
    () => ({ columns: idle.columns, rows: idle.rows.filter((row) => chosen && isSame(row, chosen)) }),
    [idle, chosen],
  );
  const isByIteration = devices.columns.some(({ name }) => name === 'iteration');
  if (!chosen)
    return (
      <p class="empty">
        {isByIteration ? 'No iteration with GPU work begins' : 'No GPU works'} in this time.
      </p>
    );
  const show = (row: DeviceRow): void => {
    setCurrent(row);
    jump({ tracks: [row.track], ...(isByIteration && { span: { from: row.from_ns, to: row.to_ns } }) });
  };
  return (
    <div class="columns ruled">
      <section class="column wide" aria-label="GPUs">
        <div class="bar">
          <PartLegend parts={parts} />
        </div>
        <DataTable
          table={devices}
          columns={{
            ...(isByIteration && { iteration: {} }),
            process: {},
            device: { title: 'GPU' },
            span_ns: {
              title: 'From its first work to its last',
              fills: true,
              render: (row) => <StackedBar parts={partsOf(GPU_PARTS, [row])} longest={longest} />,
            },
            idle_ns: { render: (row) => formatShare(Number(row.idle_ns) / Number(row.span_ns || 1n)) },
            mean_launch_delay_ns: { title: 'Launch delay' },
            mean_queue_length: { title: 'Queue', render: (row) => row.mean_queue_length?.toFixed(2) },
            copy_bytes_per_s: { title: 'Copy rate' },
          }}
          isCurrent={(row) => row === chosen}
          onClick={show}
        />
      </section>
      <section class="column" aria-label="Causes of idling">
        <div class="bar">
          <h2>{[deviceName(chosen), chosen.name].filter(Boolean).join(', ')}</h2>
        </div>
        <IdleCauses table={causes} whole={chosen.span_ns} jump={jump} />
      </section>
    </div>
  );
}
