import type { Box } from '../../base/geometry';
import { greatest } from '../../base/lists';
import type { Theme } from '../../state/theme';
import { drawText, fillBox, textWidth } from '../../timeline/paint/canvas';

type Canvas = CanvasRenderingContext2D;

const LABEL_GAP = 12;
const LINE_HEIGHT = 14;

/** A label, and where it belongs: from 0 at the left or top of a plot, to 1. */
export interface Mark {
  readonly at: number;
  readonly label: string;
}

export function inset(box: Box, by: Record<'left' | 'right' | 'top' | 'bottom', number>): Box {
  return {
    left: box.left + by.left,
    top: box.top + by.top,
    width: Math.max(box.width - by.left - by.right, 1),
    height: Math.max(box.height - by.top - by.bottom, 1),
  };
}

/** Every n-th of evenly spread marks, so that each has `room` of an axis of `length`. */
function thinned(marks: readonly Mark[], room: number, length: number): Mark[] {
  const stride = Math.ceil((room * marks.length) / length);
  return marks.filter((_, index) => index % stride === 0);
}

/** Labels below `box`, as many as fit. */
export function paintBottomAxis(canvas: Canvas, box: Box, theme: Theme, marks: readonly Mark[]): void {
  const bottom = box.top + box.height;
  const widest = greatest(marks.map(({ label }) => textWidth(canvas, label)));
  for (const { at, label } of thinned(marks, widest + LABEL_GAP, box.width)) {
    const [x, width] = [box.left + at * box.width, textWidth(canvas, label)];
    if (x + width / 2 > canvas.canvas.clientWidth) continue;
    fillBox(canvas, { left: Math.floor(x), top: bottom, width: 1, height: 3 }, theme.faint);
    drawText(canvas, label, x - width / 2, bottom + 11, theme.faint);
  }
}

/** Labels to the left of `box`, as many as fit. */
export function paintLeftAxis(canvas: Canvas, box: Box, theme: Theme, marks: readonly Mark[]): void {
  for (const { at, label } of thinned(marks, LINE_HEIGHT, box.height)) {
    const y = box.top + at * box.height;
    fillBox(canvas, { left: box.left - 3, top: Math.floor(y), width: 3, height: 1 }, theme.faint);
    drawText(canvas, label, box.left - 6 - textWidth(canvas, label), y, theme.faint);
  }
}

/** What the axes measure: below the labels of the one, and upright at the canvas's left edge for the other. */
export function paintTitles(canvas: Canvas, box: Box, theme: Theme, across: string, down: string): void {
  const left = box.left + (box.width - textWidth(canvas, across)) / 2;
  drawText(canvas, across, left, box.top + box.height + 11 + LINE_HEIGHT, theme.faint);
  canvas.save();
  canvas.rotate(-Math.PI / 2);
  drawText(canvas, down, -(box.top + (box.height + textWidth(canvas, down)) / 2), LINE_HEIGHT, theme.faint);
  canvas.restore();
}
