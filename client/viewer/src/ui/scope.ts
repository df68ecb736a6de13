import { useEffect, useState } from 'preact/hooks';
import { keyOf, type Span } from '../base/time';
import { type Selection, selectionOf, windowOf } from '../data/scope';
import type { Workspace } from '../state/workspace';
import { useWorkspace } from './hooks';

/** How long the view must stay the same before panels follow it. */
const PANEL_REST_MS = 250;

/** What a panel is about: the selected range, or else the time on screen, for the tracks that pass the filter. */
export interface Scope {
  /** Undefined for the whole trace. */
  readonly span: Span | undefined;
  readonly isRange: boolean;
  readonly filter: string;
  /** For requests. */
  readonly window: ReturnType<typeof windowOf>;
  readonly selection: Selection;
}

function scopeOf(workspace: Workspace): Scope {
  const { range, filter } = workspace.view.value;
  const isWhole = keyOf(workspace.span) === keyOf(workspace.trace.bounds);
  const span = range ?? (isWhole ? undefined : workspace.span);
  return {
    span,
    isRange: range !== undefined,
    filter,
    window: windowOf(span),
    selection: selectionOf(filter),
  };
}

/** Follows the view when it comes to rest, or when a click begins, which may be on a button that uses the scope. */
export function useScope(): Scope {
  const workspace = useWorkspace();
  const [scope, setScope] = useState(() => scopeOf(workspace));
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const follow = (): void => {
      if (timer !== undefined) setScope(scopeOf(workspace));
      clearTimeout(timer);
      timer = undefined;
    };
    const end = workspace.view.subscribe(() => {
      clearTimeout(timer);
      timer = setTimeout(follow, PANEL_REST_MS);
    });
    document.addEventListener('pointerdown', follow, { capture: true });
    return () => {
      end();
      document.removeEventListener('pointerdown', follow, { capture: true });
      clearTimeout(timer);
    };
  }, [workspace]);
  return scope;
}
