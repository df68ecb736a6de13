// Hundreds of thin rows are too many pixels to look up in each frame. Each tile becomes an image once, and the
// browser scales that.
import type { Tile } from '../../data/tiles';
import type { Palette } from '../palette';
import type { Area, ShownLane, Slice } from '../picture';
import type { Scene } from '../scene';
import { clipped } from './canvas';
import { imageOf } from './raster';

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
  /** Those of the last picture. */
  #images = new Map<Tile, HTMLCanvasElement>();
  #palette: Palette | undefined;

  paint(
    { canvas, workspace: { palette } }: Scene,
    area: Area,
    lanes: readonly ShownLane[],
    rowHeight: number,
  ): void {
    const kept = palette === this.#palette ? this.#images : undefined;
    [this.#images, this.#palette] = [new Map<Tile, HTMLCanvasElement>(), palette];
    const { box, pixels } = area;
    const draw = (
      { tile, left, columns, firstColumn, columnsPerPixel }: Slice,
      { first, last }: Stretch,
    ): void => {
      const { page } = tile;
      const from = Math.max(first.first, page.first);
      const to = Math.min(last.first + last.count + page.stride, page.first + page.rows * page.stride);
      if (from >= to || columns.length === 0 || tile.frame.cells.length === 0) return;
      const image = this.#images.get(tile) ?? kept?.get(tile) ?? this.#imageOf(tile, palette);
      this.#images.set(tile, image);
      const source = [
        firstColumn,
        (from - page.first) / page.stride,
        columns.length * columnsPerPixel,
        (to - from) / page.stride,
      ] as const;
      const [x, width] = [box.left + (left * box.width) / pixels, (columns.length * box.width) / pixels];
      canvas.drawImage(
        image,
        ...source,
        x,
        box.top + first.exactTop + (from - first.first) * rowHeight,
        width,
        (to - from) * rowHeight,
      );
    };
    for (const stretch of stretchesOf(lanes)) {
      const top = Math.max(stretch.first.top, 0);
      clipped(
        canvas,
        { ...box, top: box.top + top, height: stretch.last.top + stretch.last.height - top },
        () => {
          for (const slice of stretch.first.slices) draw(slice, stretch);
        },
      );
    }
  }

  /** Opaque, so that a tile hides its stand-ins. */
  #imageOf(tile: Tile, palette: Palette): HTMLCanvasElement {
    const { cells, columns } = tile.frame;
    if (this.#pixels.length < cells.length) this.#pixels = new Uint32Array(cells.length);
    const pixels = this.#pixels.subarray(0, cells.length);
    palette.fillThin(pixels, tile);
    return imageOf(pixels, columns, true);
  }
}
