import { remembered } from '../base/lists';
import { Observable } from '../base/observable';
import type { Workspace } from '../state/workspace';
import type { Painter } from './scene';

const overlays = new WeakMap<Workspace, Observable<readonly Painter[]>>();

/** What panels paint over the rows. See `useOverlay`. */
export const overlaysOf = (workspace: Workspace): Observable<readonly Painter[]> =>
  remembered(overlays, workspace, () => new Observable<readonly Painter[]>([]));
