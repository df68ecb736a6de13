// Going to evidence selects its time, and panels follow the selection. So that a click does not replace the list
// that it came from, that panel keeps its time for as long as its last jump is what is selected. Both are
// settings, so a link shows the same list.
import { useContext } from 'preact/hooks';
import { keyOf, later, notEmpty } from '../base/time';
import { readWindow } from '../state/address_parts';
import { type Evidence, fitSpan, jumpTo, showEverything, showSpan } from '../state/navigation';
import { withSetting } from '../state/view';
import type { Workspace } from '../state/workspace';
import { useWorkspace } from './hooks';
import { type Scope, scopeOver, useScope } from './scope';
import { PanelContext } from './settings';

export interface Excursion {
  readonly scope: Scope;
  readonly jump: (evidence: Evidence) => void;
  /** The two ways to end it. Undefined while the panel simply follows the view. */
  readonly held?: { readonly goBack: () => void; readonly follow: () => void };
}

/** The tracks that the last jump pinned and expanded. The next jump puts them back. */
const lastRows = new WeakMap<Workspace, Record<'pinned' | 'expanded', readonly number[]>>();

const without = (all: readonly number[], some: readonly number[]): number[] =>
  all.filter((track) => !some.includes(track));

/** The setting is "jump.whole", "jump.screen.span" or "jump.range.span". */
function hold({ view }: Workspace, panel: string, scope?: Scope): void {
  const { range, settings } = view.value;
  const time = scope?.span ? `${scope.isRange ? 'range' : 'screen'}.${keyOf(scope.span)}` : 'whole';
  const text = scope && range ? `${keyOf(range)}.${time}` : '';
  view.update({ settings: withSetting(settings, `${panel}.held`, text) });
}

function restoreRows(workspace: Workspace): void {
  const last = lastRows.get(workspace);
  if (!last) return;
  workspace.view.update({ pinned: without(workspace.view.value.pinned, last.pinned) });
  if (last.expanded.length > 0)
    workspace.view.update({ expanded: without(workspace.expanded, last.expanded) });
}

function jump(workspace: Workspace, panel: string, scope: Scope, evidence: Evidence): void {
  restoreRows(workspace);
  const { pinned } = workspace.view.value;
  const { expanded } = workspace;
  // Where an analysis has corrected the clocks, its evidence may begin before the trace.
  const span =
    evidence.span && notEmpty(later(evidence.span.from, workspace.trace.bounds.from), evidence.span.to);
  jumpTo(workspace, { ...evidence, span });
  if (span) hold(workspace, panel, scope);
  lastRows.set(workspace, {
    pinned: without(workspace.view.value.pinned, pinned),
    expanded: without(workspace.expanded, expanded),
  });
}

function goBack(workspace: Workspace, panel: string, { span, isRange }: Scope): void {
  restoreRows(workspace);
  workspace.view.update({ range: isRange ? span : undefined, search: '' });
  if (span) (isRange ? fitSpan : showSpan)(workspace, span);
  else showEverything(workspace);
  hold(workspace, panel);
}

/** `useScope`, for a panel that jumps to evidence. */
export function useExcursion(): Excursion {
  const workspace = useWorkspace();
  const panel = useContext(PanelContext);
  const live = useScope();
  const [jumped, kind, time] = workspace.view.value.settings[`${panel}.held`]?.split('.') ?? [];
  const isHeld = live.isRange && live.span !== undefined && keyOf(live.span) === jumped;
  const scope = isHeld ? scopeOver(readWindow(time), kind === 'range', live.filter) : live;
  const held = { goBack: () => goBack(workspace, panel, scope), follow: () => hold(workspace, panel) };
  return { scope, jump: jump.bind(null, workspace, panel, scope), ...(isHeld && { held }) };
}
