import { useEffect, useMemo, useState } from 'preact/hooks';
import { keyOf, type Span } from '../base/time';
import { type Selection, selectionOf, windowOf } from '../data/scope';
import type { Workspace } from '../state/workspace';
import { useView, useWorkspace } from './hooks';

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

export function scopeOver(span: Span | undefined, isRange: boolean, filter: string): Scope {
  return { span, isRange, filter, window: windowOf(span), selection: selectionOf(filter) };
}

function scopeOf(workspace: Workspace): Scope {
  const { range, filter } = workspace.view.value;
  const isWhole = keyOf(workspace.span) === keyOf(workspace.trace.bounds);
  return scopeOver(range ?? (isWhole ? undefined : workspace.span), range !== undefined, filter);
}

/**
 * Follows the view when it comes to rest, or when a click begins, which may be on a button that uses the scope.
 * A change of settings, such as a link brings, is followed at once.
 */
export function useScope(): Scope {
  const workspace = useWorkspace();
  const [rests, setRests] = useState(0);
  const settings = useView('settings');
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const follow = (): void => {
      if (timer !== undefined) setRests((count) => count + 1);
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
  return useMemo(() => scopeOf(workspace), [workspace, rests, settings]);
}
