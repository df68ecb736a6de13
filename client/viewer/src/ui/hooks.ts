import { createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { clamp } from '../base/geometry';
import type { Observable } from '../base/observable';
import type { View } from '../state/view';
import type { Workspace } from '../state/workspace';
import { overlaysOf } from '../timeline/overlays';
import type { Painter } from '../timeline/scene';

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

/** How many rows a heat map in the dock has pixels for. A power of two, so that resizing seldom asks again. */
export function useMapRows(): number {
  return useSelected(useWorkspace().app.preferences, ({ panelShare }) => {
    const pixels = clamp(panelShare * innerHeight - MAP_SURROUNDINGS, 16, 256);
    return 2 ** Math.floor(Math.log2(pixels));
  });
}

/** Paints over the timeline's rows for as long as the component is shown. */
export function useOverlay(painter: Painter): void {
  const overlays = overlaysOf(useWorkspace());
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
