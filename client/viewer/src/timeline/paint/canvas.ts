// Drawing that the timeline and the panels' plots share.
import { cssColor, type Rgb } from '../../base/color';
import type { Box } from '../../base/geometry';

type Canvas = CanvasRenderingContext2D;

const FONT = '11px system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';
const MOST_MEASURED = 5000;
const widths = new Map<string, number>();

/** Sizes a canvas to its place on the page. The context then takes CSS pixels. */
export function prepareCanvas(
  element: HTMLCanvasElement,
  width: number,
  height: number,
  background: string,
): Canvas {
  const [deviceWidth, deviceHeight] = [
    Math.round(width * devicePixelRatio),
    Math.round(height * devicePixelRatio),
  ];
  if (element.width !== deviceWidth) element.width = deviceWidth;
  if (element.height !== deviceHeight) element.height = deviceHeight;
  const canvas = element.getContext('2d', { alpha: false });
  if (!canvas) throw new Error('This browser cannot draw on a canvas.');
  canvas.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  canvas.imageSmoothingEnabled = false;
  canvas.font = FONT;
  canvas.textBaseline = 'middle';
  fillBox(canvas, { left: 0, top: 0, width: width + 1, height: height + 1 }, background);
  return canvas;
}

export function fillBox(canvas: Canvas, { left, top, width, height }: Box, color: string, alpha = 1): void {
  canvas.fillStyle = color;
  canvas.globalAlpha = alpha;
  canvas.fillRect(left, top, width, height);
  canvas.globalAlpha = 1;
}

export function outlineBox(
  canvas: Canvas,
  { left, top, width, height }: Box,
  color: string,
  thickness = 1,
): void {
  canvas.strokeStyle = color;
  canvas.lineWidth = thickness;
  canvas.strokeRect(left - thickness / 2, top - thickness / 2, width + thickness, height + thickness);
}

/** Whatever `paint` does to the canvas's state is undone afterwards. */
export function clipped(canvas: Canvas, { left, top, width, height }: Box, paint: () => void): void {
  canvas.save();
  canvas.beginPath();
  canvas.rect(left, top, width, height);
  canvas.clip();
  paint();
  canvas.restore();
}

export function textWidth(canvas: Canvas, text: string): number {
  let width = widths.get(text);
  if (width === undefined) {
    if (widths.size > MOST_MEASURED) widths.clear();
    widths.set(text, (width = canvas.measureText(text).width));
  }
  return width;
}

/** `y` is the middle of the line. Text wider than `room` is cut short, or left out if little would remain. */
export function drawText(
  canvas: Canvas,
  text: string,
  x: number,
  y: number,
  color: string,
  room = 2000,
): void {
  let shown = text.slice(0, Math.ceil(room / 3));
  const width = textWidth(canvas, shown);
  if (width > room || shown.length < text.length) {
    const length = Math.floor((shown.length * (room - 10)) / width);
    if (length < 2) return;
    shown = `${shown.slice(0, length)}…`;
  }
  canvas.fillStyle = color;
  canvas.fillText(shown, x, Math.round(y) + 0.5, room);
}

/** For names that may differ only at their end, as those of threads do: what does not fit is cut from the middle. */
export function drawName(
  canvas: Canvas,
  name: string,
  x: number,
  y: number,
  color: string,
  room: number,
): void {
  const keeping = (count: number): string =>
    count >= name.length
      ? name
      : `${name.slice(0, count / 2)}…${name.slice(name.length - Math.ceil(count / 2))}`;
  let count = Math.min(name.length, Math.floor(room / 3));
  while (count > 2 && textWidth(canvas, keeping(count)) > room) count--;
  drawText(canvas, keeping(count), x, y, color, room);
}

/** A heat map: fills `box` with a grid of cells. Those with no colour are left as they are. */
export function paintGrid(
  canvas: Canvas,
  box: Box,
  size: { columns: number; rows: number },
  colorAt: (column: number, row: number) => Rgb | undefined,
): void {
  const xOf = (column: number): number => Math.round(box.left + (column * box.width) / size.columns);
  const yOf = (row: number): number => Math.round(box.top + (row * box.height) / size.rows);
  for (let row = 0; row < size.rows; row++) {
    for (let column = 0; column < size.columns; column++) {
      const color = colorAt(column, row);
      if (color === undefined) continue;
      canvas.fillStyle = cssColor(color);
      canvas.fillRect(xOf(column), yOf(row), xOf(column + 1) - xOf(column), yOf(row + 1) - yOf(row));
    }
  }
}
