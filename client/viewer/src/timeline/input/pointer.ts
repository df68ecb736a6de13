import { clamp, inside, type Point } from '../../base/geometry';
import { panned, zoomed } from '../../base/time';
import { scrollBy, showSpan, zoomRows } from '../../state/navigation';
import { areaAt } from '../plan';
import { type Drag, dragFrom, oppositeEdge } from './drags';
import type { Surface } from './surface';

const CLICK_SLACK = 4;
/** A notch of a wheel is about 100, a step of a pinch on a trackpad a few. Both should feel alike. */
const ZOOM_PER_DELTA = 0.012;
const LARGEST_DELTA = 30;
const PIXELS_PER_LINE = 24;

/** Mouse, wheel, trackpad and touch. */
class Pointer {
  readonly #touches = new Map<number, Point>();
  #press: { start: Point; drag: Drag; hasMoved: boolean } | undefined;

  constructor(private readonly timeline: Surface) {}

  down(event: PointerEvent): void {
    const { plan, workspace, element } = this.timeline;
    if (!plan || event.button > 1) return;
    const start = this.#pointOf(event);
    const isTouch = event.pointerType === 'touch';
    element.setPointerCapture(event.pointerId);
    if (isTouch) this.#touches.set(event.pointerId, start);
    const drag = dragFrom(workspace, plan, start, isTouch || event.shiftKey || event.button === 1);
    this.#press = this.#touches.size > 1 ? undefined : { start, drag, hasMoved: false };
  }

  move(event: PointerEvent): void {
    const { hover } = this.timeline;
    const point = this.#pointOf(event);
    if (this.#touches.has(event.pointerId)) this.#pinch(event.pointerId, point);
    const press = this.#press;
    if (!press) {
      hover.moveTo(point);
      this.timeline.element.style.cursor = this.#cursorAt(point);
      return;
    }
    press.hasMoved ||= Math.hypot(point.x - press.start.x, point.y - press.start.y) > CLICK_SLACK;
    if (!press.hasMoved) return;
    hover.moveTo(undefined);
    const hit = press.drag.move(point);
    if (hit) hover.shown.set({ point: press.start, hit });
  }

  up(event: PointerEvent): void {
    const press = this.#press;
    this.#press = undefined;
    this.#touches.delete(event.pointerId);
    if (!press || event.type === 'pointercancel') return;
    if (press.hasMoved) press.drag.end?.(this.#pointOf(event));
    else if (press.drag.click) press.drag.click();
    else this.act(event, 'click');
  }

  act(event: MouseEvent, action: 'click' | 'doubleClick'): void {
    const { trace, view } = this.timeline.workspace;
    const hit = this.timeline.hitAt(this.#pointOf(event));
    if (!hit) view.update({ range: undefined, picked: undefined });
    else if (hit.refine) trace.watch(hit.refine().then((refined) => refined[action]?.()));
    else hit[action]?.();
  }

  wheel(event: WheelEvent): void {
    const { plan, workspace } = this.timeline;
    if (!plan) return;
    event.preventDefault();
    const point = this.#pointOf(event);
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    const factor = Math.exp(clamp(dy, -LARGEST_DELTA, LARGEST_DELTA) * ZOOM_PER_DELTA);
    const zooms = event.ctrlKey || event.metaKey;
    if (event.altKey || (zooms && point.x < plan.scale.left)) {
      zoomRows(workspace, 1 / factor, point.y - plan.scrolling.box.top);
    } else if (zooms) {
      this.#move(point.x, factor, 0);
    } else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
      this.#move(point.x, 1, dx || dy);
    } else {
      scrollBy(workspace, dy, areaAt(plan, point.y));
    }
  }

  /** Zooms at `x`, and pans by `pixels`. */
  #move(x: number, factor: number, pixels: number): void {
    const { plan, workspace } = this.timeline;
    if (!plan) return;
    const { left, width } = plan.scale;
    showSpan(
      workspace,
      panned(zoomed(workspace.span, factor, clamp((x - left) / width, 0, 1)), pixels / width),
    );
  }

  #pinch(id: number, point: Point): void {
    const before = this.#touches.get(id);
    const other = [...this.#touches].find(([otherId]) => otherId !== id)?.[1];
    this.#touches.set(id, point);
    if (!before || !other) return;
    const gap = ({ x, y }: Point): number => Math.max(Math.hypot(x - other.x, y - other.y), 10);
    this.#move((point.x + other.x) / 2, gap(before) / gap(point), (before.x - point.x) / 2);
  }

  #cursorAt(point: Point): string {
    const { plan, workspace, hover } = this.timeline;
    if (!plan) return '';
    if (inside(point, plan.minimap) || inside(point, plan.axis)) return 'grab';
    const isOnEdge = point.x >= plan.scale.left && oppositeEdge(workspace, plan.scale, point.x) !== undefined;
    return isOnEdge ? 'ew-resize' : (hover.shown.value?.hit?.cursor ?? '');
  }

  #pointOf({ clientX, clientY }: MouseEvent): Point {
    const { left, top } = this.timeline.element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }
}

export function listenToPointer(timeline: Surface, signal: AbortSignal): void {
  const { element, hover } = timeline;
  const pointer = new Pointer(timeline);
  element.addEventListener('pointerdown', (event) => pointer.down(event), { signal });
  element.addEventListener('pointermove', (event) => pointer.move(event), { signal });
  element.addEventListener('pointerup', (event) => pointer.up(event), { signal });
  element.addEventListener('pointercancel', (event) => pointer.up(event), { signal });
  element.addEventListener('pointerleave', () => hover.moveTo(undefined), { signal });
  element.addEventListener('dblclick', (event) => pointer.act(event, 'doubleClick'), { signal });
  element.addEventListener('wheel', (event) => pointer.wheel(event), { signal, passive: false });
}
