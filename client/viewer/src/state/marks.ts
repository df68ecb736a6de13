// Times that the user has named.
import { instant, keyOf, lengthOf, notEmpty } from '../base/time';
import { MOST_ITEMS } from './address_parts';
import { jumpTo, revealSpan } from './navigation';
import type { Mark } from './view';
import type { Workspace } from './workspace';

/** Those that the user has just added, and so will want to name. */
export const unnamedMarks = new WeakSet<Mark>();

/** Marks the selected range, or else what was clicked, or else the middle of the screen. Then shows the panel that names it. */
export function addMark(workspace: Workspace): void {
  const middle = (workspace.span.from + workspace.span.to) / 2n;
  const { range, picked, marks } = workspace.view.value;
  const span = range ?? (picked ? notEmpty(picked.span.from, picked.span.to) : instant(middle));
  const isNew = marks.length < MOST_ITEMS && !marks.some((other) => keyOf(other.span) === keyOf(span));
  let number = marks.length + 1;
  while (marks.some(({ name }) => name === `Mark ${number}`)) number++;
  const mark = { span, name: `Mark ${number}` };
  unnamedMarks.add(mark);
  workspace.view.update({
    marks: isNew ? [...marks, mark] : marks,
    panel: 'marks',
  });
}

export function renameMark({ view }: Workspace, mark: Mark, name: string): void {
  const renamed = (one: Mark): Mark => (keyOf(one.span) === keyOf(mark.span) ? { ...one, name } : one);
  view.update({ marks: view.value.marks.map(renamed) });
}

export function removeMark({ view }: Workspace, mark: Mark): void {
  view.update({ marks: view.value.marks.filter(({ span }) => keyOf(span) !== keyOf(mark.span)) });
}

/** A mark of a range is selected again. */
export function showMark(workspace: Workspace, { span }: Mark): void {
  if (lengthOf(span) > 1) jumpTo(workspace, { span });
  else revealSpan(workspace, { from: span.from, to: span.from });
}
