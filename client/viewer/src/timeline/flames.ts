// How high flame charts are, and what each of their levels shows.
import type { Info } from 'proto/rankscope_pb';
import { clamp } from '../base/geometry';
import { greatest, sum } from '../base/lists';
import type { Context } from '../data/context';
import type { Palette } from './palette';

export const LEVEL_HEIGHT = 17;
const FLAME_MARGIN = 5;
/** The least that holds a name. */
const SHORTEST_LEVEL = 14;
const TALLEST_LEVEL = 44;
/** A window of common height has room for this many levels, or for this many charts of three. */
const ROOM = { levels: 40, charts: 12 };
/** More processes than this are easier to compare as rows. */
const FEW_PROCESSES = 4;

export interface FlameSize {
  readonly levelHeight: number;
  /** A deeper chart is shortened to this. */
  readonly mostLevels: number;
}

export const WHOLE_FLAMES: FlameSize = { levelHeight: LEVEL_HEIGHT, mostLevels: Infinity };

export function opensAsFlames({ tracks, processes, maxDepth }: Info): boolean {
  const areFew = tracks <= ROOM.charts && processes <= FEW_PROCESSES;
  return maxDepth > 1 && (areFew || tracks * maxDepth <= ROOM.levels);
}

export function flameHeight(levels: number, { levelHeight, mostLevels } = WHOLE_FLAMES): number {
  return Math.min(levels, mostLevels) * levelHeight + FLAME_MARGIN;
}

/** The inverse of `flameHeight`. */
export const levelsIn = (height: number, levelHeight: number): number =>
  Math.round((height - FLAME_MARGIN) / levelHeight);

/** The size at which charts of so many levels fill `room` pixels. If they cannot, the deepest are shortened. */
export function fittingFlames(levels: readonly number[], room: number): FlameSize {
  const free = room - levels.length * FLAME_MARGIN;
  const kept = (most: number): number => sum(levels.map((count) => Math.min(count, most)));
  let mostLevels = clamp(Math.floor(free / SHORTEST_LEVEL), 1, greatest(levels, 1));
  while (mostLevels > 1 && kept(mostLevels) * SHORTEST_LEVEL > free) mostLevels--;
  const levelHeight = clamp(Math.floor(free / kept(mostLevels)), SHORTEST_LEVEL, TALLEST_LEVEL);
  return { levelHeight, mostLevels };
}

/** The call of a path that a chart shows at `level`. Its last level stands for all deeper ones, as a plain row does. */
export function shownAt(palette: Palette, path: Context, level: number, levels: number): Context | undefined {
  if (level > path.depth || level >= levels) return undefined;
  const innermost = level === levels - 1 && path.depth > level ? palette.shown(path) : undefined;
  return innermost && innermost.depth > level ? innermost : path.ancestorAt(level);
}
