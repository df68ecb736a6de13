import { pixelOf, type Rgb } from '../../base/color';
import type { Context } from '../../data/context';
import { idleShare } from '../../data/frame';
import type { Tile } from '../../data/tile';
import { cellAt, contextsAlong, forEachSlice, sharesAlong } from '../cells';
import { levelsIn, shownAt } from '../flames';
import { ACTIVITY_STEPS, type Palette } from '../palette';
import type { Area, ShownLane } from '../picture';
import type { Scene } from '../scene';
import { clipped, fillBox } from './canvas';
import { labelRun, type Run } from './labels';
import { Raster } from './raster';
import { ThinRowsPainter } from './thin_rows';
import type { WideCalls } from './wide_calls';

/** Rows from this height have labels, and show idle time as shorter bars instead of paler ones. */
const SHORTEST_TALL_ROW = 12;
const SHORTEST_SPACED_ROW = 6;
const NARROWEST_RUN = 8;

/** The height of a plain row's colour, without the gap below it. */
export function barHeight({ height }: { height: number }): number {
  return height - (height >= 24 ? 2 : Number(height >= SHORTEST_SPACED_ROW));
}

/** Calls `visit` for each stretch of pixels that `shown` maps to the same context. */
function forEachRun(
  contexts: readonly (Context | undefined)[],
  shown: (context: Context) => Context | undefined,
  visit: (context: Context, left: number, right: number) => void,
): void {
  let left = 0;
  let previous: Context | undefined;
  let current: Context | undefined;
  for (let x = 0; x < contexts.length; x++) {
    const context = contexts[x];
    if (context === previous) continue;
    previous = context;
    const next = context && shown(context);
    if (next?.id === current?.id) continue;
    if (current) visit(current, left, x);
    left = x;
    current = next;
  }
  if (current) visit(current, left, contexts.length);
}

function fillRow(line: Uint32Array, lane: ShownLane, palette: Palette, byShares: Uint32Array): void {
  forEachSlice(lane, ({ tile, left, columns }, cells) => {
    const byContext = palette.byContext(tile);
    for (let i = 0; i < columns.length; i++)
      line[left + i] = palette.pixelOfCell(cells[columns[i] ?? 0] ?? 0, byContext, byShares);
  });
}

/** Paints the lanes of an area: their cells as pixels, and names on those that are wide enough. */
export class RowsPainter {
  readonly #raster = new Raster();
  readonly #thinRows = new ThinRowsPainter();
  readonly #runs: Run[] = [];

  /** Returns whether a flame chart turned out to be deeper than its lane. */
  paint(scene: Scene, area: Area, wideCalls: WideCalls): boolean {
    const { canvas, theme } = scene;
    const { box, lanes } = area;
    const { rowHeight } = area.layout;
    const isThin = (lane: ShownLane): boolean => lane.kind === 'row' && rowHeight < SHORTEST_TALL_ROW;
    const thin = lanes.filter(isThin);
    let grew = false;
    clipped(canvas, box, () => {
      this.#thinRows.paint(scene, area, thin, rowHeight);
      for (const { top, height } of rowHeight < SHORTEST_SPACED_ROW ? [] : thin) {
        fillBox(canvas, { ...box, top: box.top + top + height - 1, height: 1 }, theme.surface);
      }
      grew = this.#paintTall(
        scene,
        area,
        lanes.filter((lane) => !isThin(lane)),
      );
      for (const run of this.#runs.splice(0)) labelRun(scene, run, wideCalls);
    });
    return grew;
  }

  prepare(tiles: readonly Tile[]): void {
    this.#thinRows.prepare(tiles);
  }

  #paintTall(scene: Scene, area: Area, lanes: readonly ShownLane[]): boolean {
    const [first, last] = [lanes[0], lanes.at(-1)];
    if (!first || !last) return false;
    const top = Math.max(first.top, 0);
    this.#raster.clear(
      area.pixels,
      top,
      Math.max(Math.min(last.top + last.height, area.box.height), top + 1),
    );
    let grew = false;
    for (const lane of lanes) {
      if (lane.kind === 'flame') grew = this.#addFlame(scene, area, lane) || grew;
      else this.#addTallRow(scene.workspace.palette, area, lane, barHeight(lane));
    }
    this.#raster.draw(scene.canvas, area.box);
    return grew;
  }

  #addTallRow(palette: Palette, area: Area, lane: ShownLane, height: number): void {
    const yOf = (step: number): number => lane.top + Math.round((step * height) / ACTIVITY_STEPS);
    palette.stepped.forEach((byShares, step) => {
      this.#raster.paintBand(yOf(step), yOf(step + 1) - yOf(step), (line) =>
        fillRow(line, lane, palette, byShares),
      );
    });
    if (palette.showsWaiting) return;
    const isBusy = (pixel: number): boolean => idleShare(cellAt(lane, Math.floor(pixel))?.shares ?? 0) < 0.2;
    forEachRun(contextsAlong(lane, area.pixels), palette.shown.bind(palette), (context, left, right) => {
      if (right - left < NARROWEST_RUN || !isBusy(left + 4) || !isBusy((left + right) / 2)) return;
      const color = palette.colorOf(context, 0);
      this.#note(area, { context, color, left, right, top: lane.top, height, track: lane.track });
    });
  }

  #addFlame({ workspace: { palette, flameLevels } }: Scene, area: Area, lane: ShownLane): boolean {
    const contexts = contextsAlong(lane, area.pixels);
    const shares = sharesAlong(lane, area.pixels);
    const levels = contexts.reduce((most, context) => Math.max(most, (context?.depth ?? 0) + 1), 1);
    const { levelHeight } = area;
    const room = levelsIn(lane.height, levelHeight);
    const depthAt = (y: number): number => Math.floor((y - lane.top) / levelHeight);
    const deepest = Math.min(levels - 1, depthAt(area.box.height), room - 1);
    for (let depth = Math.max(depthAt(0), 0); depth <= deepest; depth++) {
      const [top, height] = [lane.top + depth * levelHeight, levelHeight - 1];
      const atDepth = (context: Context) => shownAt(palette, context, depth, room);
      this.#raster.paintBand(top, height, (line) => {
        forEachRun(contexts, atDepth, (context, left, right) => {
          const colorAt = (x: number): Rgb => palette.colorOf(context, shares[x] ?? 0);
          const isWide = right - left >= NARROWEST_RUN;
          // Waiting colours do not tell one function from the next, so a gap does.
          const first = left + Number(isWide && palette.showsWaiting);
          if (palette.followsWaiting(context))
            for (let x = first; x < right; x++) line[x] = pixelOf(colorAt(x));
          else line.fill(pixelOf(colorAt(left)), first, right);
          if (isWide)
            this.#note(area, {
              context,
              color: colorAt(left + 4),
              left,
              right,
              top,
              height,
              track: lane.track,
            });
        });
      });
    }
    if (lane.track === undefined || levels <= (flameLevels.get(lane.track) ?? 1)) return false;
    flameLevels.set(lane.track, levels);
    return true;
  }

  /** Takes a run in the raster's pixels, and keeps it in the canvas's. */
  #note({ box, pixels }: Area, { left, right, top, ...run }: Run): void {
    const xOf = (pixel: number): number => box.left + (pixel * box.width) / pixels;
    this.#runs.push({ ...run, left: xOf(left), right: xOf(right), top: box.top + top });
  }
}
