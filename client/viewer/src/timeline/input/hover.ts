import type { Point } from '../../base/geometry';
import { Observable } from '../../base/observable';
import type { Watcher } from '../../data/latest';
import type { Hit } from '../scene';

/** How long the pointer must rest before the server is asked about what is under it. */
const DWELL_MS = 40;

/** Follows what is under the pointer. */
export class Hover {
  readonly shown = new Observable<{ point: Point; hit: Hit | undefined } | undefined>(undefined);
  /** Undefined when the pointer is not over the timeline. */
  point: Point | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #running: AbortController | undefined;

  constructor(
    private readonly picture: { hitAt(point: Point): Hit | undefined },
    private readonly watcher: Watcher,
  ) {}

  moveTo(point: Point | undefined): void {
    this.point = point;
    this.refresh();
  }

  /** Shows nothing until the next `refresh`. */
  forget(): void {
    this.#cancel();
    this.shown.set(undefined);
  }

  refresh(): void {
    const { point } = this;
    this.#cancel();
    const hit = point && this.picture.hitAt(point);
    this.shown.set(point && { point, hit });
    if (!point || !hit?.refine) return;
    const { refine } = hit;
    const { signal } = (this.#running = new AbortController());
    const show = (refined: Hit): void => {
      if (!signal.aborted) this.shown.set({ point, hit: refined });
    };
    this.#timer = setTimeout(() => {
      this.watcher.watch(refine(signal).then(show));
    }, DWELL_MS);
  }

  #cancel(): void {
    clearTimeout(this.#timer);
    this.#running?.abort();
    this.#running = undefined;
  }
}
