import { SearchRequest_Goal } from 'proto/queries_pb';
import { addMark } from '../../state/marks';
import * as go from '../../state/navigation';
import { COLORINGS } from '../../state/view';
import type { Workspace } from '../../state/workspace';
import type { Axis } from './motion';
import type { Surface } from './surface';

/** By position, so that they lie together on any keyboard layout. */
const MOVES: Readonly<Record<string, readonly [Axis, number]>> = {
  KeyW: ['zoom', -1],
  KeyS: ['zoom', 1],
  KeyA: ['pan', -1],
  KeyD: ['pan', 1],
  ArrowLeft: ['pan', -1],
  ArrowRight: ['pan', 1],
};

function changeDepth(workspace: Workspace, by: number): void {
  go.setDepth(workspace, (workspace.view.value.depth ?? workspace.trace.info.maxDepth) + by);
}

function nextColoring({ view }: Workspace): void {
  view.update({ coloring: COLORINGS[(COLORINGS.indexOf(view.value.coloring) + 1) % COLORINGS.length] });
}

function commands({ workspace, plan }: Surface, { shiftKey }: KeyboardEvent): Record<string, () => void> {
  const rows = shiftKey ? plan?.pinned : plan?.scrolling;
  const scroll = (pixels: number) => () => rows && go.scrollBy(workspace, pixels, rows);
  const page = 0.9 * (rows?.box.height ?? 0);
  const { NEXT, PREVIOUS, LONGEST } = SearchRequest_Goal;
  return {
    f: () => go.fit(workspace),
    '0': () => go.showAll(workspace),
    home: () => go.showAll(workspace),
    escape: () => go.clearSelection(workspace),
    enter: () => go.goToMatch(workspace, shiftKey ? PREVIOUS : NEXT),
    l: () => go.goToMatch(workspace, LONGEST),
    m: () => addMark(workspace),
    c: () => nextColoring(workspace),
    '[': () => changeDepth(workspace, -1),
    ']': () => changeDepth(workspace, 1),
    '+': () => go.zoomRows(workspace, 1.5),
    '=': () => go.zoomRows(workspace, 1.5),
    '-': () => go.zoomRows(workspace, 1 / 1.5),
    r: () => go.selectShown(workspace),
    arrowup: scroll(-40),
    arrowdown: scroll(40),
    pageup: scroll(-page),
    pagedown: scroll(page),
    '/': () => document.querySelector<HTMLInputElement>('#search')?.focus(),
    '?': () => workspace.app.showsHelp.set(true),
  };
}

/** Shift with an arrow moves the end of the range, and with Ctrl too its begin. */
function rangeCommand(workspace: Workspace, { key, shiftKey, ctrlKey, metaKey }: KeyboardEvent) {
  const direction = shiftKey ? { ArrowLeft: -1, ArrowRight: 1 }[key] : undefined;
  if (direction === undefined) return undefined;
  return () => go.moveRangeEdge(workspace, ctrlKey || metaKey ? 'from' : 'to', direction);
}

/** Whether the key means something to the control that has the focus. */
function isTaken({ target, key, defaultPrevented }: KeyboardEvent): boolean {
  if (defaultPrevented || !(target instanceof Element)) return true;
  if (target.closest('dialog[open], input[type=text], input[type=search], textarea')) return true;
  return target.matches('button, input, select, summary') && /^(Enter|Arrow|Home|Page)/.test(key);
}

export function listenToKeys(timeline: Surface, signal: AbortSignal): void {
  const { workspace, motion, hover } = timeline;
  const press = (event: KeyboardEvent): void => {
    if (isTaken(event) || event.altKey) return;
    const moveEdge = rangeCommand(workspace, event);
    if (moveEdge) {
      event.preventDefault();
      moveEdge();
    }
    if (moveEdge ?? (event.ctrlKey || event.metaKey)) return;
    const [move, command] = [MOVES[event.code], commands(timeline, event)[event.key.toLowerCase()]];
    if (move ?? command) event.preventDefault();
    if (!move) command?.();
    if (!move || event.repeat) return;
    const scale = timeline.plan?.scale;
    motion.anchor = scale && hover.point ? Math.max(hover.point.x - scale.left, 0) / scale.width : 0.5;
    motion.press(...move);
  };
  const release = ({ code }: KeyboardEvent): void => {
    const move = MOVES[code];
    if (move) motion.release(...move);
  };
  addEventListener('keydown', press, { signal });
  addEventListener('keyup', release, { signal });
  addEventListener('blur', () => motion.release(), { signal });
}
