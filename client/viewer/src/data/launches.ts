// From GPU work to the host's calls that launched it, and back.
import * as tables from 'generated/tables';
import type { SlotsRow } from 'generated/tables';
import { instant, notEmpty } from '../base/time';
import type { Arrow } from './arrows';
import { stackAt } from './call_arrows';
import { onlyProcess, onlyTracks, type Selection, windowOf } from './scope';
import { slotsIn } from './slots';
import type { Trace } from './trace';

/** Those that lead from the host to a GPU. */
async function flowsToGpu({ tracks }: Trace, arrows: readonly Arrow[]): Promise<Arrow[]> {
  const flows = arrows.filter(({ isFlow }) => isFlow);
  const ends = new Set(flows.flatMap(({ send, receive }) => [send.track, receive.track]));
  const known = await Promise.all(
    [...ends].filter((end) => end !== undefined).map((end) => tracks.load(end)),
  );
  const sides = new Map(known.map((track) => [track?.id, track?.isGpu]));
  return flows.filter(({ send, receive }) => sides.get(send.track) === false && sides.get(receive.track));
}

export interface Launch {
  readonly arrow: Arrow;
  /** The launch call, and then its callers. */
  readonly stack: readonly SlotsRow[];
}

/** `received` are the arrows that end in `work`. A range around kernels has their flows, but no launch. */
export async function launchOf(
  trace: Trace,
  work: SlotsRow,
  received: readonly Arrow[],
  signal?: AbortSignal,
): Promise<Launch | undefined> {
  const [arrow] = await flowsToGpu(trace, received);
  if (!arrow) return undefined;
  const [[target], stack] = await Promise.all([
    stackAt(trace, arrow, arrow.receive, signal),
    stackAt(trace, arrow, arrow.send, signal),
  ]);
  return target?.context === work.context && stack.length > 0 ? { arrow, stack } : undefined;
}

export interface Launched {
  /** The kernels and copies at the ends of the given arrows. */
  readonly pieces: readonly { arrow: Arrow; work: SlotsRow }[];
  /** Of all that the call launched, which may be more. */
  readonly count: number;
  readonly time: bigint;
  /** What the process's other threads launched meanwhile, as those of a backward pass do. */
  readonly others: { readonly count: number; readonly time: bigint };
}

/** The kernels and copies that some tracks launch during a call. */
async function workDuring({ connection }: Trace, call: SlotsRow, selection: Selection, signal?: AbortSignal) {
  const value = { window: windowOf(notEmpty(call.begin_ns, call.end_ns)), selection, tree: true };
  const { rows } = await connection.table(
    tables.launchedTree,
    { case: 'launchedProfile', value },
    { signal },
  );
  const leaves = rows.filter((row) => row.on_gpu);
  return {
    names: new Set(leaves.map((row) => row.function)),
    count: leaves.reduce((total, row) => total + row.launches, 0),
    time: leaves.reduce((total, row) => total + row.gpu_inclusive_ns, 0n),
  };
}

/** `sent` are arrows that start in `call`. */
export async function launchedBy(
  trace: Trace,
  call: SlotsRow,
  sent: readonly Arrow[],
  signal?: AbortSignal,
): Promise<Launched | undefined> {
  const { connection } = trace;
  const flows = await flowsToGpu(trace, sent);
  if (flows.length === 0) return undefined;
  const thread = onlyTracks([call.track]);
  const process = (await trace.tracks.load(call.track))?.process;
  const [{ names, count, time }, all] = await Promise.all([
    workDuring(trace, call, thread, signal),
    workDuring(trace, call, process === undefined ? thread : onlyProcess(process), signal),
  ]);
  // A flow may also end in a range that is no work, such as the wait of a stream.
  const found = await Promise.all(
    flows.map(async (arrow) => {
      const { track = 0, time: begin } = arrow.receive;
      const work = (await slotsIn(connection, track, instant(begin), signal)).at(-1);
      return work && names.has(work.function) ? [{ arrow, work }] : [];
    }),
  );
  const others = { count: all.count - count, time: all.time - time };
  return count > 0 ? { pieces: found.flat(), count, time, others } : undefined;
}
