import { remembered } from '../base/lists';
import type { Context, Func } from '../data/context';
import { idleShare, SHARE_BITS } from '../data/frame';
import type { Tile } from '../data/tile';
import { contextsAlong, forEachSlice } from './cells';
import type { Palette } from './palette';
import type { Area } from './picture';

const MOST_FUNCTIONS = 200;

/** What is all but idle, such as a profiler's own span, counts this much of a busy cell. */
const LEAST_WEIGHT = 0.02;

/** The functions in the picture, those with most busy pixels first. */
export function functionsShown(areas: readonly Area[], palette: Palette): Func[] {
  const pixels = new Map<number, { func: Func; count: number }>();
  const add = ({ func }: Context, count: number): void => {
    remembered(pixels, func.id, () => ({ func, count: 0 })).count += count;
  };
  const inRows = new Map<Tile, Float32Array>();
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
        const counts = remembered(inRows, tile, () => new Float32Array(tile.contexts.length));
        for (let column = columns[0] ?? 0, last = columns.at(-1) ?? -1; column <= last; column++) {
          const cell = cells[column] ?? 0;
          const context = cell >>> SHARE_BITS;
          counts[context] = (counts[context] ?? 0) + Math.max(1 - idleShare(cell), LEAST_WEIGHT);
        }
      });
    }
  }
  for (const [context, count] of inFlames) for (const node of context.path) add(node, count);
  for (const [{ contexts }, counts] of inRows) {
    contexts.forEach((context, index) => {
      if (context && counts[index]) add(palette.shown(context), counts[index]);
    });
  }
  const ranked = [...pixels.values()].sort((a, b) => b.count - a.count);
  return ranked.slice(0, MOST_FUNCTIONS).map(({ func }) => func);
}
