import { createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Progress } from 'proto/rankscope_pb';
import { clamp } from '../base/geometry';
import type { Observable } from '../base/observable';
import { keyOf, type Span } from '../base/time';
import { Report } from '../data/report';
import { type Selection, selectionOf, windowOf } from '../data/scope';
import { asError, type AskOptions, Interrupted, type Query } from '../net/connection';
import type { Table } from '../net/table';
import type { View } from '../state/view';
import type { Workspace } from '../state/workspace';
import type { Painter } from '../timeline/scene';

/** How long the view must stay the same before panels follow it. */
const PANEL_REST_MS = 250;
/** The height of the tabs, a panel's bar and an axis. */
const MAP_SURROUNDINGS = 110;

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error('No trace is open.');
  return workspace;
}

/** Renders the component again when the part that `select` picks has changed. */
export function useSelected<T, Part>(source: Observable<T>, select: (value: T) => Part): Part {
  const [, refresh] = useState({});
  const part = select(source.value);
  useLayoutEffect(() => {
    const check = (): void => {
      if (select(source.value) !== part) refresh({});
    };
    check();
    return source.subscribe(check);
  });
  return part;
}

export const useObserved = <T>(source: Observable<T>): T => useSelected(source, (value) => value);

export function useView<Key extends keyof View>(key: Key): View[Key] {
  return useSelected(useWorkspace().view, (view) => view[key]);
}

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

/** Follows the view when it comes to rest. */
export function useScope(): Scope {
  const workspace = useWorkspace();
  const [scope, setScope] = useState(() => scopeOf(workspace));
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const end = workspace.view.subscribe(() => {
      clearTimeout(timer);
      timer = setTimeout(() => setScope(scopeOf(workspace)), PANEL_REST_MS);
    });
    return () => {
      end();
      clearTimeout(timer);
    };
  }, [workspace]);
  return scope;
}

export interface Answer<T> {
  /** The last answer stays while the next is loading. */
  readonly value?: T;
  readonly error?: string;
  readonly loading: boolean;
  readonly progress?: Progress | undefined;
}

const textOf = (question: unknown): string =>
  JSON.stringify(question, (_, value: unknown) => (typeof value === 'bigint' ? `${value}` : value));

/** Runs `load` whenever `question`, which is compared by value, changes. What is stale is cancelled. */
export function useAnswer<T>(question: unknown, load: (options: AskOptions) => Promise<T>): Answer<T> {
  const workspace = useWorkspace();
  const key = textOf([question]);
  const [answer, setAnswer] = useState<{ key?: string; value?: T; error?: string }>({});
  const [progress, setProgress] = useState<Progress>();
  useEffect(() => {
    const running = new AbortController();
    setProgress(undefined);
    load({ signal: running.signal, onProgress: setProgress }).then(
      (value) => running.signal.aborted || setAnswer({ key, value }),
      (error: unknown) => error instanceof Interrupted || setAnswer({ key, error: asError(error).message }),
    );
    return () => running.abort();
  }, [workspace, key]);
  return { ...answer, loading: answer.key !== key, progress };
}

/** For queries that are answered by one table. */
export function useTable(query: Query): Answer<Table> {
  const { connection } = useWorkspace().trace;
  return useAnswer(query, (options) => connection.table(query, options));
}

/** For queries that are answered by a record and named tables. */
export function useReport(query: Query): Answer<Report> {
  const { connection } = useWorkspace().trace;
  return useAnswer(query, async (options) => new Report(await connection.tables(query, options)));
}

/** How many rows a heat map in the dock has pixels for. A power of two, so that resizing seldom asks again. */
export function useMapRows(): number {
  return useSelected(useWorkspace().app.preferences, ({ panelShare }) => {
    const pixels = clamp(panelShare * innerHeight - MAP_SURROUNDINGS, 16, 256);
    return 2 ** Math.floor(Math.log2(pixels));
  });
}

/** Paints over the timeline's rows for as long as the component is shown. */
export function useOverlay(painter: Painter): void {
  const { overlays } = useWorkspace();
  useEffect(() => {
    overlays.set([...overlays.value, painter]);
    return () => overlays.set(overlays.value.filter((other) => other !== painter));
  }, [overlays, painter]);
}

/** Follows the size of the element that is given the returned ref. */
export function useSize<T extends HTMLElement>() {
  const ref = useRef<T>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const resizes = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    resizes.observe(element);
    return () => resizes.disconnect();
  }, []);
  return { ref, ...size };
}
