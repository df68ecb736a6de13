import * as tables from 'generated/tables';
import { SearchRequest_Goal } from 'proto/queries_pb';
import type { Span } from '../base/time';
import { onlyTracks, patternOf } from './scope';
import type { Trace } from './trace';

/** A stretch in which a GPU's stream does nothing, and the instant of it that was pointed at. */
export interface Gap {
  readonly track: number;
  readonly time: bigint;
  readonly span: Span;
}

/** The stream must have no work at `time`. A range that is no work may be open then, and the gap begins with it. */
export async function gapAround(
  { connection, bounds }: Trace,
  track: number,
  time: bigint,
  signal?: AbortSignal,
): Promise<Gap> {
  const neighbour = async (goal: SearchRequest_Goal) => {
    const from = { beginNs: time, track: track + 1 };
    const value = { function: patternOf('/^/'), selection: onlyTracks([track]), goal, from };
    return (await connection.table(tables.slots, { case: 'search', value }, { signal })).rows[0];
  };
  const [before, after] = await Promise.all(
    [SearchRequest_Goal.PREVIOUS, SearchRequest_Goal.NEXT].map(neighbour),
  );
  const from = before ? (before.end_ns <= time ? before.end_ns : before.begin_ns) : bounds.from;
  return { track, time, span: { from, to: after?.begin_ns ?? bounds.to } };
}
