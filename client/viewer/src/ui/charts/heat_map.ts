import { cssColor } from '../../base/color';
import { formatCount } from '../../base/format';
import { type Box, inside } from '../../base/geometry';
import type { Theme } from '../../state/theme';
import { drawText, fillBox, paintGrid } from '../../timeline/paint/canvas';
import { heatColor } from '../../timeline/palette';
import type { Hit } from '../../timeline/scene';
import type { PlotPainter } from '../plot';
import { inset, type Mark, paintBottomAxis, paintLeftAxis, paintTitles } from './axes';

const MARGIN = { left: 62, right: 92, top: 6, bottom: 36 };
const SCALE_STEPS = 32;
const WIDEST_CELL = 64;

export interface HeatAxis {
  readonly title: string;
  /** One for each column or row. */
  readonly labels: readonly string[];
}

export interface HeatMap<Cell> {
  readonly across: HeatAxis;
  readonly down: HeatAxis;
  readonly cells: readonly Cell[];
  readonly placeOf: (cell: Cell) => readonly [column: number, row: number];
  readonly valueOf: (cell: Cell) => number;
  readonly hitOf: (cell: Cell) => Hit;
  readonly format?: (value: bigint) => string;
  /** Otherwise the colours start at the least value. */
  readonly startsAtZero?: boolean;
  /** For values such as rates, of which the least is the worst. */
  readonly leastIsHot?: boolean;
}

const marksOf = ({ labels }: HeatAxis): Mark[] =>
  labels.map((label, index) => ({ at: (index + 0.5) / labels.length, label }));

function paintScale(canvas: CanvasRenderingContext2D, map: Box, theme: Theme, cold: string, hot: string) {
  const box = { ...map, left: map.left + map.width + 10, width: 8 };
  paintGrid(canvas, box, { columns: 1, rows: SCALE_STEPS }, (_, row) =>
    heatColor(1 - row / (SCALE_STEPS - 1)),
  );
  drawText(canvas, hot, box.left + 13, box.top + 5, theme.faint);
  drawText(canvas, cold, box.left + 13, box.top + box.height - 5, theme.faint);
}

/** Whole pixels, and at least one. */
function boxOfCell(map: Box, size: { columns: number; rows: number }, column: number, row: number): Box {
  const xOf = (edge: number): number => Math.floor(map.left + (edge * map.width) / size.columns);
  const yOf = (edge: number): number => Math.floor(map.top + (edge * map.height) / size.rows);
  const [left, top] = [xOf(column), yOf(row)];
  return { left, top, width: Math.max(xOf(column + 1) - left, 1), height: Math.max(yOf(row + 1) - top, 1) };
}

/** Places without a cell stay blank. Where cells share a pixel, the hottest shows. */
export function heatMapPainter<Cell>(map: HeatMap<Cell>): PlotPainter {
  const { across, down, cells, valueOf, format = formatCount } = map;
  const size = { columns: across.labels.length, rows: down.labels.length };
  const indexOf = (column: number, row: number): number => row * size.columns + column;
  const placed = new Map(cells.map((cell) => [indexOf(...map.placeOf(cell)), cell]));
  const rising = [...cells].sort((a, b) => valueOf(a) - valueOf(b));
  const values = rising.map(valueOf);
  const [least, most] = [map.startsAtZero ? 0 : (values[0] ?? 0), values.at(-1) ?? 0];
  const [cold, hot] = map.leastIsHot ? [most, least] : [least, most];
  const warming = map.leastIsHot ? rising.reverse() : rising;
  return (canvas, whole, theme) => {
    const room = inset(whole, MARGIN);
    const box = { ...room, width: Math.min(room.width, size.columns * WIDEST_CELL) };
    fillBox(canvas, box, theme.grid);
    for (const cell of warming) {
      const color = heatColor((valueOf(cell) - cold) / (hot - cold || 1));
      fillBox(canvas, boxOfCell(box, size, ...map.placeOf(cell)), cssColor(color));
    }
    paintBottomAxis(canvas, box, theme, marksOf(across));
    paintLeftAxis(canvas, box, theme, marksOf(down));
    paintTitles(canvas, box, theme, across.title, down.title);
    paintScale(canvas, box, theme, format(BigInt(Math.round(cold))), format(BigInt(Math.round(hot))));
    return (point) => {
      const column = Math.floor(((point.x - box.left) / box.width) * size.columns);
      const row = Math.floor(((point.y - box.top) / box.height) * size.rows);
      const cell = inside(point, box) ? placed.get(indexOf(column, row)) : undefined;
      return cell === undefined ? undefined : map.hitOf(cell);
    };
  };
}
