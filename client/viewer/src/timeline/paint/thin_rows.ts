// Hundreds of thin rows are too many pixels to look up in each frame. Each tile becomes an image once, and the
// browser scales that.
import { SHARE_BITS, SHARE_MASK } from '../../data/frame';
import type { Tile } from '../../data/tiles';
import type { Palette } from '../palette';
import type { Area, ShownLane, Slice } from '../picture';
import type { Scene } from '../scene';
import { clipped } from './canvas';
import { Raster } from './raster';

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
  readonly #raster = new Raster();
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
      if (from >= to || columns.length === 0) return;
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
    const { cells, columns, tracks } = tile.frame;
    const [byContext, byShares] = [palette.byContext(tile), palette.faded];
    const box = { left: 0, top: 0, width: Math.max(columns, 1), height: Math.max(tracks.length, 1) };
    const pixels = this.#raster.clear(box.width, 0, box.height);
    for (let i = 0; i < cells.length; i++) {
      const cell = cells[i] ?? 0;
      pixels[i] = (byContext[cell >>> SHARE_BITS] ?? 0) & (byShares[cell & SHARE_MASK] ?? 0);
    }
    const image = Object.assign(document.createElement('canvas'), { width: box.width, height: box.height });
    const canvas = image.getContext('2d', { alpha: false });
    if (!canvas) return image;
    canvas.fillStyle = palette.style.theme.surface;
    canvas.fillRect(0, 0, box.width, box.height);
    this.#raster.draw(canvas, box);
    return image;
  }
}
