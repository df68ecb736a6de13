// Charts of values over time, in equal columns.
import { pixelOf, type Rgb } from '../../base/color';
import { type Box, inside } from '../../base/geometry';
import { remembered, sum } from '../../base/lists';
import { aligned, expressible, keyOf, lengthOf, type Span, type TimeScale } from '../../base/time';
import type { Scene, Tip } from '../scene';
import { clipped, drawText } from './canvas';
import { imageOf } from './raster';

export interface Grid {
  readonly span: Span;
  readonly columns: number;
  readonly key: string;
}

export interface Series {
  readonly name: string;
  readonly color: Rgb;
  readonly values: readonly number[];
}

export interface Chart {
  readonly span: Span;
  readonly series: readonly Series[];
}

/** Columns of at least `pixels` each that cover the view. They stay the same while it moves a little. */
export function gridOver(scale: TimeScale, pixels: number): Grid {
  const level = Math.max(Math.ceil(Math.log2(scale.nsPerPixel * pixels)), 0);
  const span = expressible(
    aligned(scale.span, Math.max(level, Math.ceil(Math.log2(lengthOf(scale.span) / 8)))),
  );
  return { span, columns: Math.round(lengthOf(span) / 2 ** level), key: `${keyOf(span)} ${level}` };
}

const columnsOf = ({ series }: Chart): number => series[0]?.values.length ?? 0;

export const columnWidth = (chart: Chart, scale: TimeScale): number =>
  lengthOf(chart.span) / columnsOf(chart) / scale.nsPerPixel;

/** Calls `visit` for the columns on screen. They begin and end on whole pixels. */
export function forEachColumn(
  scale: TimeScale,
  chart: Chart,
  visit: (column: number, left: number, width: number) => void,
): void {
  const start = scale.xOf(chart.span.from);
  const step = columnWidth(chart, scale);
  const end = Math.min(Math.ceil((scale.right - start) / step), columnsOf(chart));
  for (let column = Math.max(Math.floor((scale.left - start) / step), 0); column < end; column++) {
    const left = Math.max(Math.round(start + column * step), scale.left);
    visit(column, left, Math.min(Math.round(start + (column + 1) * step), scale.right) - left);
  }
}

export function totalsOf({ series }: Chart): number[] {
  return series[0]?.values.map((_, column) => sum(series.map(({ values }) => values[column]))) ?? [];
}

/** One pixel for each column. */
function stackImage(chart: Chart, height: number, full: number): HTMLCanvasElement {
  const columns = columnsOf(chart);
  const pixels = new Uint32Array(columns * height);
  for (let column = 0; column < columns; column++) {
    let [total, filled] = [0, 0];
    for (const { color, values } of chart.series) {
      const value = values[column] ?? 0;
      if (!(value > 0)) continue;
      const top = Math.min(Math.ceil(((total += value) / full) * height - 0.05), height);
      for (; filled < top; filled++) pixels[(height - 1 - filled) * columns + column] = pixelOf(color);
    }
  }
  return imageOf(pixels, columns);
}

const stackImages = new WeakMap<Chart, Map<number, HTMLCanvasElement>>();

/**
 * Stacks the series on each other. A total of `full` fills the box. A chart is turned into an image once for
 * each height, so it must always come with the same `full`.
 */
export function paintStack({ canvas }: Scene, scale: TimeScale, box: Box, chart: Chart, full: number): void {
  const start = scale.xOf(chart.span.from);
  const step = columnWidth(chart, scale);
  const [left, right] = [Math.max(start, scale.left), Math.min(scale.xOf(chart.span.to), scale.right)];
  if (columnsOf(chart) === 0 || left >= right) return;
  const images = remembered(stackImages, chart, () => new Map<number, HTMLCanvasElement>());
  const image = remembered(images, box.height, () => stackImage(chart, box.height, full));
  const source = [(left - start) / step, 0, (right - left) / step, box.height] as const;
  canvas.drawImage(image, ...source, left, box.top, right - left, box.height);
}

/** Shows the values of the column under the pointer. `format` may return '' to leave one out. */
export function probeChart(
  scene: Scene,
  box: Box,
  chart: Chart,
  title: string,
  format: (value: number) => string,
): void {
  scene.probes.push((point) => {
    if (!inside(point, box)) return undefined;
    const offset = Number(scene.scale.timeAt(point.x) - chart.span.from);
    const column = Math.floor((offset / lengthOf(chart.span)) * columnsOf(chart));
    const tip: Tip = {
      title,
      facts: chart.series.map(({ name, values }) => [name, format(values[column] ?? 0)]),
    };
    return { tip };
  });
}

/** Writes a strip's name in the gutter, with a note below it if there is room. */
export function labelStrip({ canvas, theme }: Scene, box: Box, name: string, note = ''): void {
  const middle = box.top + box.height / 2;
  clipped(canvas, { ...box, left: 0, width: box.left }, () => {
    drawText(canvas, name, 10, note ? middle - 7 : middle, theme.text, box.left - 16);
    drawText(canvas, note, 10, middle + 7, theme.faint, box.left - 16);
  });
}
