import { SearchRequest_Goal } from 'proto/queries_pb';
import { instant, type Span } from '../base/time';
import type { Connection } from '../net/connection';
import type { Row } from '../net/table';
import type { Context } from './context';
import { exactly, onlyTracks, patternOf, windowOf } from './scope';

/** What tells one call from all others. */
export interface Slot {
  readonly track: number;
  readonly depth: number;
  readonly span: Span;
}

const MOST_AT_AN_INSTANT = 10_000n;
const MOST_IN_A_CELL = 64n;

export const slotOf = (row: Row): Slot => ({
  track: row.number('track'),
  depth: row.number('depth'),
  span: row.span(),
});

/** The rows of a track's calls at one instant, outermost first, with their attributes. */
export async function slotsAt(connection: Connection, track: number, time: bigint, signal?: AbortSignal) {
  const scope = { window: windowOf(instant(time)), selection: onlyTracks([track]) };
  const value = { ...scope, attributes: true, limit: MOST_AT_AN_INSTANT };
  return (await connection.table({ case: 'slots', value }, { signal })).rows;
}

/** A point of a track that is painted as `context`, and the cell that it lies in. */
export interface Spot {
  readonly track: number;
  readonly time: bigint;
  readonly cell: Span;
  readonly context: Context;
}

/** The row of the call that gave a spot its colour: the one under it, or else the longest in its cell. */
export async function slotBehind(
  connection: Connection,
  spot: Spot,
  signal?: AbortSignal,
): Promise<Row | undefined> {
  const isShown = (row: Row): boolean => row.number('context') === spot.context.id;
  const under = (await slotsAt(connection, spot.track, spot.time, signal)).find(isShown);
  if (under) return under;
  const value = {
    function: patternOf(exactly(spot.context.func.name)),
    window: windowOf(spot.cell),
    selection: onlyTracks([spot.track]),
    goal: SearchRequest_Goal.LONGEST,
    limit: MOST_IN_A_CELL,
  };
  return (await connection.table({ case: 'search', value }, { signal })).rows.find(isShown);
}
