import { inkOn, pixelOf } from '../../base/color';
import { ancestorAt, type Context } from '../../data/contexts';
import { SHARE_BITS, SHARE_MASK } from '../../data/frame';
import { LEVEL_HEIGHT } from '../layout';
import type { Palette } from '../palette';
import { type Area, contextsAlong, forEachSlice, type ShownLane } from '../picture';
import type { Scene } from '../scene';
import type { CallBegins } from './call_begins';
import { clipped, drawText, fillBox } from './canvas';
import { Raster } from './raster';

const SHORTEST_LABELLED_ROW = 12;
const NARROWEST_LABEL = 26;
const SHORTEST_SPACED_ROW = 6;

/** A stretch of one line of the picture that shows one context. Left and right are pixels of the area. */
interface Run {
  readonly context: Context;
  readonly left: number;
  readonly right: number;
  readonly top: number;
  readonly height: number;
  readonly track: number | undefined;
}

/** The height of a plain row's colour, without the gap below it. */
export function barHeight({ height }: { height: number }, rowHeight = height): number {
  return height - (rowHeight >= 24 ? 2 : Number(rowHeight >= SHORTEST_SPACED_ROW));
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
  for (let x = 0; x <= contexts.length; x++) {
    const context = contexts[x];
    if (context === previous) continue;
    previous = context;
    const next = context && shown(context);
    if (next?.id === current?.id) continue;
    if (current) visit(current, left, x);
    left = x;
    current = next;
  }
}

function fillRow(line: Uint32Array, lane: ShownLane, palette: Palette): void {
  const { byShares } = palette;
  forEachSlice(lane, ({ tile, left, columns }, cells) => {
    const byContext = palette.byContext(tile);
    for (let i = 0; i < columns.length; i++) {
      const cell = cells[columns[i] ?? 0] ?? 0;
      line[left + i] = (byContext[cell >>> SHARE_BITS] ?? 0) & (byShares[cell & SHARE_MASK] ?? 0);
    }
  });
}

/** Paints the lanes of an area: their cells as pixels, and names on those that are wide enough. */
export class RowsPainter {
  readonly #raster = new Raster();
  #runs: Run[] = [];

  /** Returns whether a flame chart turned out to be deeper than its lane. */
  paint(scene: Scene, area: Area, rowHeight: number, begins: CallBegins): boolean {
    if (area.box.height < 1) return false;
    let grew = false;
    this.#runs = [];
    this.#raster.clear(area.pixels, area.box.height);
    for (const lane of area.lanes) {
      if (lane.kind === 'flame') grew = this.#addFlame(scene, area, lane) || grew;
      else this.#addRow(scene, area, lane, barHeight(lane, lane.kind === 'row' ? rowHeight : lane.height));
    }
    this.#raster.draw(scene.canvas, area.box);
    clipped(scene.canvas, area.box, () => {
      for (const run of this.#runs) label(scene, area, run, begins);
    });
    return grew;
  }

  #addRow({ workspace: { palette } }: Scene, area: Area, lane: ShownLane, height: number): void {
    this.#raster.paintBand(lane.top, height, (line) => {
      fillRow(line, lane, palette);
    });
    if (height < SHORTEST_LABELLED_ROW || palette.showsWaiting) return;
    forEachRun(contextsAlong(lane, area.pixels), palette.shown.bind(palette), (context, left, right) => {
      this.#note({ context, left, right, top: lane.top, height, track: lane.track });
    });
  }

  #addFlame({ workspace: { palette, flameLevels } }: Scene, area: Area, lane: ShownLane): boolean {
    const contexts = contextsAlong(lane, area.pixels);
    const levels = contexts.reduce((most, context) => Math.max(most, (context?.depth ?? 0) + 1), 1);
    const depthAt = (y: number): number => Math.floor((y - lane.top) / LEVEL_HEIGHT);
    const deepest = Math.min(levels - 1, depthAt(area.box.height), depthAt(lane.top + lane.height) - 1);
    for (let depth = Math.max(depthAt(0), 0); depth <= deepest; depth++) {
      const [top, height] = [lane.top + depth * LEVEL_HEIGHT, LEVEL_HEIGHT - 1];
      const atDepth = (context: Context) => (context.depth >= depth ? ancestorAt(context, depth) : undefined);
      this.#raster.paintBand(top, height, (line) => {
        forEachRun(contexts, atDepth, (context, left, right) => {
          line.fill(pixelOf(palette.colorOf(context.func)), left, right);
          this.#note({ context, left, right, top, height, track: lane.track });
        });
      });
    }
    if (lane.track === undefined || levels <= (flameLevels.get(lane.track) ?? 1)) return false;
    flameLevels.set(lane.track, levels);
    return true;
  }

  #note(run: Run): void {
    if (run.right - run.left >= 8) this.#runs.push(run);
  }
}

/** Cells cannot tell where one call of a function ends and the next begins, so `begins` splits the run. */
function label(
  { canvas, theme, scale, workspace: { palette } }: Scene,
  area: Area,
  run: Run,
  begins: CallBegins,
): void {
  const { func, id } = run.context;
  const xOf = (pixel: number): number => scale.left + (pixel * scale.width) / area.pixels;
  const top = area.box.top + run.top;
  const ink = palette.style.matches?.has(func.id) === false ? theme.faint : inkOn(palette.colorOf(func));
  let left = xOf(run.left);
  const labelUpTo = (right: number): void => {
    if (right - left >= NARROWEST_LABEL) {
      drawText(canvas, func.name, left + 4, top + run.height / 2, ink, right - left - 7);
    }
    left = right;
  };
  for (const x of begins.within(run.track, id, left + 3, xOf(run.right) - 3)) {
    fillBox(canvas, { left: Math.round(x), top, width: 1, height: run.height }, theme.surface, 0.7);
    labelUpTo(x);
  }
  labelUpTo(xOf(run.right));
}
