// Reads the cells that a lane shows.
import type { Span } from '../base/time';
import type { Context } from '../data/context';
import { SHARE_BITS, SHARE_MASK } from '../data/frame';
import { rowOf } from '../data/tile';
import type { ShownLane, Slice } from './picture';

/** Calls `visit` with the cells of the lane's row in each of its slices, worst first. */
export function forEachSlice(
  lane: ShownLane,
  visit: (slice: Slice, cells: Uint32Array, row: number) => void,
): void {
  for (const slice of lane.slices) {
    const row = rowOf(slice.tile, lane.first);
    const { cells, columns } = slice.tile.frame;
    if (row >= 0) visit(slice, cells.subarray(row * columns, (row + 1) * columns), row);
  }
}

/** The call path at each pixel of a lane. */
export function contextsAlong(lane: ShownLane, pixels: number): (Context | undefined)[] {
  const contexts = new Array<Context | undefined>(pixels).fill(undefined);
  forEachSlice(lane, ({ tile, left, columns }, cells) => {
    for (let i = 0; i < columns.length; i++) {
      contexts[left + i] = tile.contexts[(cells[columns[i] ?? 0] ?? 0) >>> SHARE_BITS];
    }
  });
  return contexts;
}

/** The shares of the cell at each pixel of a lane. */
export function sharesAlong(lane: ShownLane, pixels: number): Uint8Array {
  const shares = new Uint8Array(pixels);
  forEachSlice(lane, ({ left, columns }, cells) => {
    for (let i = 0; i < columns.length; i++) shares[left + i] = (cells[columns[i] ?? 0] ?? 0) & SHARE_MASK;
  });
  return shares;
}

export interface Cell {
  readonly track: number;
  readonly span: Span;
  readonly context: Context | undefined;
  readonly shares: number;
}

export function cellAt(lane: ShownLane, pixel: number): Cell | undefined {
  let found: Cell | undefined;
  forEachSlice(lane, ({ tile: { frame, contexts }, left, columns }, cells, row) => {
    const column = columns[pixel - left];
    if (column === undefined) return;
    const from = frame.from + BigInt(column) * frame.cellNs;
    const [track, shares] = [frame.tracks[row] ?? 0, cells[column] ?? 0];
    found = {
      track,
      span: { from, to: from + frame.cellNs },
      context: contexts[shares >>> SHARE_BITS],
      shares,
    };
  });
  return found;
}
