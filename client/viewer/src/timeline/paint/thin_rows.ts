// Hundreds of thin rows are too many pixels to look up in each frame. Each tile becomes an image once, and the
// browser scales that.
import { rowsOf, type Tile } from '../../data/tile';
import type { Palette } from '../palette';
import type { Area, ShownLane, Slice } from '../picture';
import type { Scene } from '../scene';
import { clipped } from './canvas';
import { imageOf } from './raster';

/** Those of a few screens, so that turning back does not make them again. */
const MOST_IMAGES = 64;

/** Neighbouring lanes that show the same tiles. */
interface Stretch {
  readonly first: ShownLane;
  last: ShownLane;
}

function stretchesOf(lanes: readonly ShownLane[]): Stretch[] {
  const stretches: Stretch[] = [];
  for (const lane of lanes) {
    const current = stretches.at(-1);
    const continues =
      current?.last.slices === lane.slices && current.last.top + current.last.height === lane.top;
    if (continues) current.last = lane;
    else stretches.push({ first: lane, last: lane });
  }
  return stretches;
}

export class ThinRowsPainter {
  #pixels = new Uint32Array();
  /** By the keys of their tiles; least recently used first. */
  readonly #images = new Map<string, HTMLCanvasElement>();
  /** Of the last picture, if that had thin rows. */
  #palette: Palette | undefined;

  paint(scene: Scene, area: Area, lanes: readonly ShownLane[], rowHeight: number): void {
    const { palette } = scene.workspace;
    if (palette !== this.#palette) this.#images.clear();
    this.#palette = lanes.length > 0 ? palette : undefined;
    for (const stretch of stretchesOf(lanes)) {
      const top = Math.max(stretch.first.top, 0);
      const height = stretch.last.top + stretch.last.height - top;
      clipped(scene.canvas, { ...area.box, top: area.box.top + top, height }, () => {
        for (const slice of stretch.first.slices) this.#draw(scene, area, slice, stretch, rowHeight);
      });
    }
  }

  /** Makes the images of tiles ahead of the picture that will show them. */
  prepare(tiles: readonly Tile[]): void {
    for (const tile of tiles) {
      if (this.#palette && tile.frame.cells.length > 0) this.#imageOf(tile, this.#palette);
    }
  }

  #draw(
    scene: Scene,
    { box, pixels }: Area,
    slice: Slice,
    { first, last }: Stretch,
    rowHeight: number,
  ): void {
    const { tile, left, columns, firstColumn, columnsPerPixel } = slice;
    const { page } = tile;
    const from = Math.max(first.first, page.first);
    const to = Math.min(last.first + last.count + page.stride, page.first + rowsOf(page) * page.stride);
    if (from >= to || columns.length === 0 || tile.frame.cells.length === 0) return;
    scene.canvas.drawImage(
      this.#imageOf(tile, scene.workspace.palette),
      firstColumn,
      (from - page.first) / page.stride,
      columns.length * columnsPerPixel,
      (to - from) / page.stride,
      box.left + (left * box.width) / pixels,
      box.top + first.exactTop + (from - first.first) * rowHeight,
      (columns.length * box.width) / pixels,
      (to - from) * rowHeight,
    );
  }

  #imageOf(tile: Tile, palette: Palette): HTMLCanvasElement {
    const image = this.#images.get(tile.key) ?? this.#newImage(tile, palette);
    this.#images.delete(tile.key);
    this.#images.set(tile.key, image);
    const [oldest = ''] = this.#images.keys();
    if (this.#images.size > MOST_IMAGES) this.#images.delete(oldest);
    return image;
  }

  /** Opaque, so that a tile hides its stand-ins. */
  #newImage(tile: Tile, palette: Palette): HTMLCanvasElement {
    const { cells, columns } = tile.frame;
    if (this.#pixels.length < cells.length) this.#pixels = new Uint32Array(cells.length);
    const pixels = this.#pixels.subarray(0, cells.length);
    palette.fillThin(pixels, tile);
    return imageOf(pixels, columns, true);
  }
}
