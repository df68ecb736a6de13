import { clamp } from '../base/geometry';
import type { Places } from '../data/tracks';

const TALLEST_FITTED_ROW = 64;
const TALLEST_ROW = 80;
/** Below this, expanding a track does not squeeze the other rows but makes the list scroll. */
const SHORTEST_SQUEEZED_ROW = 20;

/** Tracks that are not shown as plain rows: one as a flame chart, or many folded into one row. */
export interface Block extends Places {
  readonly kind: 'flame' | 'fold';
  readonly height: number;
}

/** A horizontal stripe of the picture. A plain row stands for several tracks when each has less than a pixel. */
export interface Lane extends Places {
  readonly kind: 'row' | Block['kind'];
  readonly top: number;
  readonly height: number;
  /** Before it was rounded to whole pixels. */
  readonly exactTop: number;
}

/** Where each track of a list lies vertically. Costs depend on the blocks and the viewport, not on the list. */
export class Layout {
  /** The row height at which all tracks fit in. */
  readonly fittingHeight: number;
  readonly rowHeight: number;
  /** How many tracks a plain row stands for. */
  readonly stride: number;
  readonly height: number;
  readonly #bottom: number;
  /** Cover the whole list, in order. Here a 'row' is a stretch of plain rows. */
  readonly #stretches: Omit<Lane, 'exactTop'>[] = [];

  /** Of blocks that overlap, the first and largest wins. */
  constructor(
    readonly count: number,
    readonly viewport: number,
    rowHeight: number | undefined,
    blocks: readonly Block[],
  ) {
    const kept = withoutOverlaps(blocks, count);
    this.fittingHeight = fittingHeight(count, count > viewport ? viewport - 1 : viewport, kept);
    this.rowHeight = clamp(rowHeight ?? this.fittingHeight, Math.min(this.fittingHeight, 1), TALLEST_ROW);
    this.stride = Math.ceil(1 / this.rowHeight);
    let [first, top] = [0, 0];
    const add = (kind: Lane['kind'], places: number, height: number): void => {
      if (places > 0) this.#stretches.push({ kind, first, count: places, top, height });
      first += places;
      top += height;
    };
    for (const block of kept) {
      add('row', block.first - first, (block.first - first) * this.rowHeight);
      add(block.kind, block.count, block.height);
    }
    add('row', count - first, (count - first) * this.rowHeight);
    this.#bottom = top;
    this.height = top + Number(this.stride > 1);
  }

  /** The nearest possible scroll position. */
  confine(scroll: number): number {
    return clamp(Math.round(scroll), 0, Math.max(Math.round(this.height - this.viewport), 0));
  }

  /** `place` may have a fraction. */
  topOf(place: number): number {
    const stretch = this.#stretches.find(({ first, count }) => place < first + count);
    return stretch ? stretch.top + ((place - stretch.first) / stretch.count) * stretch.height : this.#bottom;
  }

  /** The inverse of `topOf`. */
  placeAt(y: number): number {
    const stretch = this.#stretches.find(({ top, height }) => y < top + height);
    return stretch
      ? stretch.first + (Math.max(y - stretch.top, 0) / stretch.height) * stretch.count
      : this.count;
  }

  /** The lanes in the viewport, in whole pixels from its top. */
  lanes(scroll: number): Lane[] {
    const lanes: Lane[] = [];
    const add = (kind: Lane['kind'], first: number, end: number): void => {
      const exactTop = this.topOf(first) - scroll;
      const top = Math.round(exactTop);
      // The last row may stand for few tracks, but must not vanish.
      const height = Math.max(Math.round(this.topOf(end) - scroll) - top, Number(end === this.count));
      if (height > 0) lanes.push({ kind, first, count: end - first, top, height, exactTop });
    };
    const [firstShown, endShown] = [Math.floor(this.placeAt(scroll)), this.placeAt(scroll + this.viewport)];
    for (const { kind, first, count } of this.#stretches) {
      const end = first + count;
      if (end <= firstShown || first >= endShown) continue;
      if (kind !== 'row') {
        add(kind, first, end);
        continue;
      }
      const start = Math.max(first, firstShown);
      for (let row = start - (start % this.stride); row < Math.min(end, endShown); row += this.stride) {
        add(kind, Math.max(row, first), Math.min(row + this.stride, end));
      }
    }
    return lanes;
  }
}

function withoutOverlaps(blocks: readonly Block[], count: number): Block[] {
  let free = 0;
  return [...blocks]
    .sort((a, b) => a.first - b.first || b.count - a.count)
    .filter((block) => {
      const fits = block.first >= free && block.first + block.count <= count;
      if (fits) free = block.first + block.count;
      return fits;
    });
}

function fittingHeight(count: number, viewport: number, blocks: readonly Block[]): number {
  let [rows, room, unfolded, unfoldedRoom] = [count, viewport, count, viewport];
  for (const block of blocks) {
    rows -= block.count;
    room -= block.height;
    if (block.kind === 'fold')
      [unfolded, unfoldedRoom] = [unfolded - block.count, unfoldedRoom - block.height];
  }
  const unsqueezed = Math.max(unfoldedRoom, viewport / 4) / Math.max(unfolded, 1);
  const height = Math.max(room / Math.max(rows, 1), Math.min(unsqueezed, SHORTEST_SQUEEZED_ROW));
  return Math.min(height >= SHORTEST_SQUEEZED_ROW ? Math.floor(height) : height, TALLEST_FITTED_ROW);
}
