// Times that the user has named.
import { instant, keyOf, lengthOf, notEmpty } from '../base/time';
import { MOST_ITEMS } from './address_parts';
import { jumpTo, revealSpan } from './navigation';
import type { Mark } from './view';
import type { Workspace } from './workspace';

/** Marks the selected range, or else what was clicked, or else `time`. Then shows the panel that names it. */
export function addMark(workspace: Workspace, time = (workspace.span.from + workspace.span.to) / 2n): void {
  const { range, picked, marks } = workspace.view.value;
  const span = range ?? (picked ? notEmpty(picked.span.from, picked.span.to) : instant(time));
  const isNew = marks.length < MOST_ITEMS && !marks.some((mark) => keyOf(mark.span) === keyOf(span));
  let number = marks.length + 1;
  while (marks.some(({ name }) => name === `Mark ${number}`)) number++;
  workspace.view.update({
    marks: isNew ? [...marks, { span, name: `Mark ${number}` }] : marks,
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
