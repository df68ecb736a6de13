import * as tables from 'generated/tables';
import type { SlotsRow, SlotsWithAttributesRow } from 'generated/tables';
import { SearchRequest_Goal } from 'proto/queries_pb';
import { instant, type Span, spanOf } from '../base/time';
import type { Connection } from '../net/connection';
import type { Context } from './context';
import { exactly, onlyTracks, patternOf, windowOf } from './scope';

/** What tells one call from all others. */
export interface Slot {
  readonly track: number;
  readonly depth: number;
  readonly span: Span;
  /** Only for a call of no length, since others may share its depth and instant. */
  readonly context?: number;
}

const MOST_AT_AN_INSTANT = 10_000n;
const MOST_IN_A_CELL = 64n;

export function slotOf(row: SlotsRow): Slot {
  const slot = { track: row.track, depth: row.depth, span: spanOf(row) };
  return slot.span.from === slot.span.to ? { ...slot, context: row.context } : slot;
}

/** The rows of a track's calls in a short span, by begin and outermost first, with their attributes. */
export async function slotsIn(connection: Connection, track: number, span: Span, signal?: AbortSignal) {
  const scope = { window: windowOf(span), selection: onlyTracks([track]) };
  const value = { ...scope, attributes: true, limit: MOST_AT_AN_INSTANT };
  return (await connection.table(tables.slotsWithAttributes, { case: 'slots', value }, { signal })).rows;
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
): Promise<(SlotsRow & Partial<SlotsWithAttributesRow>) | undefined> {
  const isShown = (row: SlotsRow): boolean => row.context === spot.context.id;
  const under = (await slotsIn(connection, spot.track, instant(spot.time), signal)).find(isShown);
  if (under) return under;
  const value = {
    function: patternOf(exactly(spot.context.func.name)),
    window: windowOf(spot.cell),
    selection: onlyTracks([spot.track]),
    goal: SearchRequest_Goal.LONGEST,
    limit: MOST_IN_A_CELL,
  };
  return (await connection.table(tables.slots, { case: 'search', value }, { signal })).rows.find(isShown);
}
