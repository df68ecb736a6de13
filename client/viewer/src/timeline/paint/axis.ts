import { formatDuration, formatExact } from '../../base/format';
import type { Box } from '../../base/geometry';
import type { Span } from '../../base/time';
import type { Scene, Strip } from '../scene';
import { ticksOver } from '../ticks';
import { drawText, fillBox, textWidth } from './canvas';

const TICK_SPACING = 110;

export const axis: Strip = {
  height: 20,
  paint({ canvas, theme, scale, rows }, box) {
    const { origin, marks } = ticksOver(scale.span, scale.width / TICK_SPACING);
    const middle = box.top + box.height / 2;
    const note =
      origin === 0n ? `${formatDuration(scale.span.to - scale.span.from)} shown` : formatExact(origin);
    drawText(canvas, note, 10, middle, origin === 0n ? theme.faint : theme.text, box.left - 16);
    for (const { time, label } of marks) {
      const left = Math.round(scale.xOf(time));
      fillBox(canvas, { ...rows, left, width: 1 }, theme.grid);
      fillBox(canvas, { left, top: box.top + 3, width: 1, height: box.height }, theme.line);
      if (left + 4 + textWidth(canvas, label) < scale.right)
        drawText(canvas, label, left + 4, middle, theme.faint);
    }
  },
};

/** A label on the axis, as near to being centred on `x` as fits. */
function flag({ canvas, theme, scale }: Scene, axisBox: Box, x: number, text: string, color: string): void {
  const width = textWidth(canvas, text) + 12;
  const left = Math.round(Math.max(Math.min(x - width / 2, scale.right - width), scale.left));
  fillBox(canvas, { left, top: axisBox.top + 2, width, height: axisBox.height - 3 }, color);
  drawText(canvas, text, left + 6, axisBox.top + axisBox.height / 2, theme.surface);
}

/** Everything from the axis down. */
function below({ rows }: Scene, axisBox: Box): Box {
  return { ...axisBox, height: rows.top + rows.height - axisBox.top };
}

export function paintRange(scene: Scene, axisBox: Box, range: Span): void {
  const { canvas, theme, scale } = scene;
  const box = below(scene, axisBox);
  const [left, right] = [Math.round(scale.nearXOf(range.from)), Math.round(scale.nearXOf(range.to))];
  if (right < scale.left || left > scale.right) return;
  fillBox(canvas, { ...box, width: left - box.left }, theme.surface, 0.45);
  fillBox(canvas, { ...box, left: right, width: scale.right - right }, theme.surface, 0.45);
  fillBox(canvas, { ...axisBox, left, width: right - left }, theme.accent, 0.2);
  for (const edge of [left, right]) fillBox(canvas, { ...box, left: edge - 1, width: 2 }, theme.accent);
  flag(scene, axisBox, (left + right) / 2, formatDuration(range.to - range.from), theme.accent);
}

export function paintCrosshair(scene: Scene, axisBox: Box, x: number): void {
  const { canvas, theme, scale } = scene;
  const precision = 10n ** BigInt(Math.max(Math.floor(Math.log10(scale.nsPerPixel)), 0));
  fillBox(canvas, { ...below(scene, axisBox), left: Math.floor(x), width: 1 }, theme.text, 0.35);
  flag(scene, axisBox, x, formatExact((scale.timeAt(x) / precision) * precision), theme.text);
}
