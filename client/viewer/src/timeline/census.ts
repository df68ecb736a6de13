import { type Context, type Func, pathOf } from '../data/contexts';
import { SHARE_BITS } from '../data/frame';
import type { Tile } from '../data/tiles';
import type { Palette } from './palette';
import { type Area, contextsAlong, forEachSlice } from './picture';

const MOST_FUNCTIONS = 200;

/** The functions in the picture, those with most pixels first. */
export function functionsShown(areas: readonly Area[], palette: Palette): Func[] {
  const pixels = new Map<Func, number>();
  const add = ({ func }: Context, count: number): void =>
    void pixels.set(func, (pixels.get(func) ?? 0) + count);
  const inRows = new Map<Tile, Uint32Array>();
  const inFlames = new Map<Context, number>();
  for (const { lanes, pixels: width } of areas) {
    for (const lane of lanes) {
      if (lane.kind === 'flame') {
        for (const context of contextsAlong(lane, width)) {
          if (context) inFlames.set(context, (inFlames.get(context) ?? 0) + 1);
        }
        continue;
      }
      forEachSlice(lane, ({ tile, columns }, cells) => {
        const counts = inRows.get(tile) ?? new Uint32Array(tile.contexts.length);
        inRows.set(tile, counts);
        for (let column = columns[0] ?? 0, last = columns.at(-1) ?? -1; column <= last; column++) {
          const context = (cells[column] ?? 0) >>> SHARE_BITS;
          counts[context] = (counts[context] ?? 0) + 1;
        }
      });
    }
  }
  for (const [context, count] of inFlames) for (const node of pathOf(context)) add(node, count);
  for (const [{ contexts }, counts] of inRows) {
    contexts.forEach((context, index) => {
      if (context && counts[index]) add(palette.shown(context), counts[index]);
    });
  }
  const ranked = [...pixels].sort((a, b) => b[1] - a[1]);
  return ranked.slice(0, MOST_FUNCTIONS).map(([func]) => func);
}
