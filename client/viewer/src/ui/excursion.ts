// Going to evidence selects its time, and panels follow the selection. So that a click does not replace the list
// that it came from, that panel keeps its scope for as long as one of its own jumps is what is selected.
import { useState } from 'preact/hooks';
import { keyOf, notEmpty } from '../base/time';
import { type Evidence, fitSpan, jumpTo, showEverything, showSpan } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import { useWorkspace } from './hooks';
import { type Scope, useScope } from './scope';

interface Trail {
  readonly panel: string;
  readonly scope: Scope;
  /** The keys of the ranges that the jumps have selected. */
  readonly ranges: readonly string[];
  /** The tracks that the last jump pinned and expanded. */
  readonly pinned: readonly number[];
  readonly expanded: readonly number[];
}

export interface Excursion {
  readonly scope: Scope;
  readonly jump: (evidence: Evidence) => void;
  /** The two ways to end it. Undefined while the panel simply follows the view. */
  readonly held?: { readonly goBack: () => void; readonly follow: () => void };
}

/** Outlives the panel, since a click on the timeline opens another. */
const trails = new WeakMap<Workspace, Trail>();

const without = (all: readonly number[], some: readonly number[]): number[] =>
  all.filter((track) => !some.includes(track));
const scopeKey = ({ span, filter }: Scope): string => `${span ? keyOf(span) : ''} ${filter}`;

function restoreRows(workspace: Workspace): void {
  const trail = trails.get(workspace);
  if (!trail) return;
  const pinned = without(workspace.view.value.pinned, trail.pinned);
  workspace.view.update({ pinned, expanded: without(workspace.expanded, trail.expanded) });
}

function jump(workspace: Workspace, scope: Scope, evidence: Evidence): void {
  restoreRows(workspace);
  const { panel, pinned } = workspace.view.value;
  const { expanded } = workspace;
  const last = trails.get(workspace);
  const earlier = last?.panel === panel && scopeKey(last.scope) === scopeKey(scope) ? last.ranges : [];
  const span = evidence.span && notEmpty(evidence.span.from, evidence.span.to);
  jumpTo(workspace, { ...evidence, span });
  trails.set(workspace, {
    panel,
    scope,
    ranges: span ? [...earlier, keyOf(span)] : earlier,
    pinned: without(workspace.view.value.pinned, pinned),
    expanded: without(workspace.expanded, expanded),
  });
}

function goBack(workspace: Workspace, { span, isRange }: Scope): void {
  restoreRows(workspace);
  workspace.view.update({ range: isRange ? span : undefined, search: '' });
  if (span) (isRange ? fitSpan : showSpan)(workspace, span);
  else showEverything(workspace);
}

/** `useScope`, for a panel that jumps to evidence. */
export function useExcursion(): Excursion {
  const workspace = useWorkspace();
  const live = useScope();
  const [, refresh] = useState({});
  const trail = trails.get(workspace);
  const isHeld =
    trail?.panel === workspace.view.value.panel &&
    trail.scope.filter === live.filter &&
    live.isRange &&
    live.span !== undefined &&
    trail.ranges.includes(keyOf(live.span));
  if (!isHeld) return { scope: live, jump: jump.bind(null, workspace, live) };
  const follow = (): void => {
    trails.set(workspace, { ...trail, ranges: [] });
    refresh({});
  };
  const { scope } = trail;
  const held = { goBack: () => goBack(workspace, scope), follow };
  return { scope, jump: jump.bind(null, workspace, scope), held };
}
