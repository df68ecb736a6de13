import { panned, zoomed } from '../../base/time';
import { showSpan } from '../../state/navigation';
import type { Workspace } from '../../state/workspace';

/** Pans are in screens, zooms in natural logarithms of the factor. */
export type Axis = 'pan' | 'zoom';

const PER_PRESS = { pan: 0.1, zoom: 0.3 };
const PER_SECOND = { pan: 1.2, zoom: 3 };
const HOLD_AFTER_MS = 120;
const EASING_MS = 35;
const NEGLIGIBLE = 0.01;

/** Turns W, A, S and D into smooth movement: a step for a press, and steady speed while a key is held. */
export class Motion {
  /** Where zooming is centred, from 0 (left) to 1. */
  anchor = 0.5;
  readonly #held = new Map<Axis, { direction: number; since: number }>();
  readonly #owed = { pan: 0, zoom: 0 };
  #last: number | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly wake: () => void,
  ) {}

  get isZoomHeld(): boolean {
    return this.#isSteady('zoom', performance.now());
  }

  press(axis: Axis, direction: number): void {
    this.#held.set(axis, { direction, since: performance.now() });
    this.#owed[axis] += direction * PER_PRESS[axis];
    this.wake();
  }

  /** Without arguments, releases all keys. */
  release(axis?: Axis, direction?: number): void {
    if (!axis) this.#held.clear();
    else if (this.#held.get(axis)?.direction === direction) this.#held.delete(axis);
  }

  /** Moves the view for one frame. Returns whether there is more to come. */
  advance(now: number): boolean {
    const elapsed = Math.min(now - (this.#last ?? now - 16), 100);
    const [pan, zoom] = [this.#take('pan', now, elapsed), this.#take('zoom', now, elapsed)];
    if (pan !== 0 || zoom !== 0) {
      showSpan(this.workspace, panned(zoomed(this.workspace.span, Math.exp(zoom), this.anchor), pan));
    }
    const isMoving = this.#held.size > 0 || this.#owed.pan !== 0 || this.#owed.zoom !== 0;
    this.#last = isMoving ? now : undefined;
    return isMoving;
  }

  /** Whether its key has been down for longer than a press. */
  #isSteady(axis: Axis, now: number): boolean {
    return now - (this.#held.get(axis)?.since ?? now) > HOLD_AFTER_MS;
  }

  #take(axis: Axis, now: number, elapsed: number): number {
    const direction = this.#isSteady(axis, now) ? (this.#held.get(axis)?.direction ?? 0) : 0;
    this.#owed[axis] += (direction * PER_SECOND[axis] * elapsed) / 1000;
    const owed = this.#owed[axis];
    const step = Math.abs(owed) < NEGLIGIBLE ? owed : owed * (1 - Math.exp(-elapsed / EASING_MS));
    this.#owed[axis] -= step;
    return step;
  }
}
