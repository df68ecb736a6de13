import { inkOn, type Rgb } from '../../base/color';
import { briefName } from '../../base/format';
import type { Context } from '../../data/context';
import type { Scene } from '../scene';
import { drawText, fillBox, textWidth } from './canvas';
import type { WideCalls } from './wide_calls';

const NARROWEST_LABEL = 32;
const MANY = '  (many short calls)';

/** A stretch of one line of the picture that shows one context. */
export interface Run {
  readonly context: Context;
  /** Where its label begins. */
  readonly color: Rgb;
  readonly track: number | undefined;
  readonly left: number;
  readonly right: number;
  readonly top: number;
  readonly height: number;
}

/** Writes the function's name on each call of a run, and draws a line between them. */
export function labelRun(
  { canvas, theme, workspace: { palette } }: Scene,
  run: Run,
  wideCalls: WideCalls,
): void {
  const {
    context: { func, id },
    track,
    top,
    height,
  } = run;
  const ink = palette.style.matches?.has(func.id) === false ? theme.faint : inkOn(run.color);
  const name = briefName(func.name);
  const label = (left: number, right: number, note = ''): void => {
    if (right - left < NARROWEST_LABEL) return;
    const room = right - left - 7;
    const text = note && textWidth(canvas, name.slice(0, room) + note) < room ? name + note : name;
    drawText(canvas, text, left + 4, top + height / 2, ink, room);
  };
  const calls = wideCalls
    .of(track, id)
    .filter(({ left, right }) => right > run.left + 3 && left < run.right - 3);
  let left = run.left;
  for (const call of calls) {
    if (call.left <= run.left + 3) continue;
    fillBox(canvas, { left: Math.round(call.left), top, width: 1, height }, theme.surface, 0.7);
    label(left, call.left);
    left = call.left;
  }
  label(left, run.right, calls.length === 0 && wideCalls.isComplete(track) ? MANY : '');
}
