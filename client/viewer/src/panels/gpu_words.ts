// How the parts of a GPU's time, and the causes of its idling, are shown.
import { GPU_PART_COLORS, GPU_PART_TITLES } from 'generated/colors';
import type { GpuDevicesRow, GpuIdleRow } from 'generated/tables';
import type { Evidence } from '../state/navigation';

const look = (place: 0 | 1 | 2 | 3, meaning: string) => ({
  name: GPU_PART_TITLES[place],
  color: GPU_PART_COLORS[place],
  meaning,
});

export const GPU_PARTS = {
  compute_ns: look(0, 'A kernel computes'),
  exposed_communication_ns: look(1, 'A kernel communicates, and none computes'),
  exposed_copy_ns: look(2, 'A copy runs, and no kernel'),
  idle_ns: look(3, 'Nothing runs on the GPU'),
};

const CAUSES: Partial<Record<string, { name: string; meaning: string }>> = {
  host: { name: 'Host', meaning: 'the host has not launched its next work yet' },
  dependency: { name: 'Dependency', meaning: 'its next work waits for another stream or process' },
  latency: { name: 'Latency', meaning: 'its next work has been launched, and is on its way' },
  unknown: { name: 'Unknown', meaning: 'the trace has no launch for its next work, so the cause is unknown' },
  other: { name: 'All others', meaning: 'there are several smaller causes' },
};

/** `meaning` can follow "The GPU is idle: ". */
export const causeOf = ({ cause }: GpuIdleRow) => CAUSES[cause] ?? { name: cause, meaning: cause };

export function deviceName({ process, device }: Pick<GpuDevicesRow, 'process' | 'device'>): string {
  return process === undefined ? `GPU ${device}` : `GPU ${device} of process ${process}`;
}

/** The longest stretch of a cause, on the host's thread if one is to blame. */
export function exampleOf(idle: GpuIdleRow): Evidence {
  return {
    span: { from: idle.example_from_ns, to: idle.example_to_ns },
    tracks: [idle.host_track ?? idle.track],
    function: idle.function,
  };
}
