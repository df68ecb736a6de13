import type { Point } from '../base/geometry';
import { Sharpness, worse } from '../data/tile_cache';
import type { Workspace } from '../state/workspace';
import { functionsShown } from './census';
import { Composer } from './composer';
import { Hover } from './input/hover';
import { listenToKeys } from './input/keyboard';
import { Motion } from './input/motion';
import { listenToPointer } from './input/pointer';
import type { Surface } from './input/surface';
import { overlaysOf } from './overlays';
import { paintCrosshair } from './paint/axis';
import { clipped, prepareCanvas } from './paint/canvas';
import type { Plan } from './plan';
import type { Hit, Scene } from './scene';
import { dropTargetOnInput, keepTargetInSight } from './target';

/** How long the view must stay the same to count as at rest. */
const REST_MS = 80;
/** While tiles are coming in, those that have are painted only this often, which leaves the processor to the rest. */
const SHARPENING_MS = 150;

/** The frame loop of the timeline's canvas: it paints when something has changed, and never waits for data. */
export class Timeline implements Surface {
  readonly hover: Hover;
  readonly motion: Motion;
  /** Of the last picture. */
  plan: Plan | undefined;
  readonly #composer: Composer;
  readonly #stopped = new AbortController();
  #scene: Scene | undefined;
  #size = { width: 0, height: 0 };
  #isFrameDue = false;
  #isMoving = false;
  #restTimer: ReturnType<typeof setTimeout> | undefined;
  #sharpeningTimer: ReturnType<typeof setTimeout> | undefined;
  /** Of the last picture. */
  #sharpness = Sharpness.Blank;
  #isCensusDue = true;

  constructor(
    readonly element: HTMLCanvasElement,
    readonly workspace: Workspace,
  ) {
    const { view, trace, app, search } = workspace;
    const { signal } = this.#stopped;
    const invalidate = (): void => {
      this.invalidate();
    };
    this.#composer = new Composer(workspace);
    this.motion = new Motion(workspace, invalidate);
    this.hover = new Hover(this, trace);
    const resizes = new ResizeObserver(() => {
      this.#size = { width: element.clientWidth, height: element.clientHeight };
      this.#paint();
    });
    resizes.observe(element);
    const ends = [
      ...[view, search.matches, app.preferences].map((source) => source.subscribe(() => this.#noteChange())),
      ...[app.theme, overlaysOf(workspace), this.hover.shown].map((source) => source.subscribe(invalidate)),
      trace.arrivals.subscribe(() => this.#noteArrival()),
      resizes.disconnect.bind(resizes),
    ];
    for (const end of ends) signal.addEventListener('abort', end);
    listenToPointer(this, signal);
    listenToKeys(this, signal);
    dropTargetOnInput(workspace, signal);
    // The first tiles are asked for at once, and travel while the browser draws the page.
    if (element.clientWidth > 0 && element.clientHeight > 0)
      this.#planAndFetch(element.clientWidth, element.clientHeight);
  }

  stop(): void {
    this.#stopped.abort();
  }

  invalidate(): void {
    if (this.#isFrameDue || this.#stopped.signal.aborted) return;
    this.#isFrameDue = true;
    requestAnimationFrame((now) => {
      this.#isMoving = this.motion.advance(now);
      this.#isFrameDue = false;
      this.#paint();
      if (this.#isMoving) this.invalidate();
    });
  }

  hitAt(point: Point): Hit | undefined {
    let lastResort: Hit | undefined;
    for (const probe of [...(this.#scene?.probes ?? [])].reverse()) {
      const hit = probe(point);
      if (hit && !hit.givesWay) return hit;
      lastResort ??= hit;
    }
    return lastResort;
  }

  #noteChange(): void {
    clearTimeout(this.#restTimer);
    this.#isCensusDue = true;
    this.#restTimer = setTimeout(() => {
      this.#restTimer = undefined;
      this.#noteArrival();
    }, REST_MS);
    this.#setBusy(true);
    this.hover.forget();
    this.invalidate();
  }

  #noteArrival(): void {
    if (this.#sharpness !== Sharpness.Coarse || !this.workspace.trace.isBehind) {
      this.invalidate();
      return;
    }
    this.#composer.prepare();
    this.#sharpeningTimer ??= setTimeout(() => this.invalidate(), SHARPENING_MS);
  }

  #planAndFetch(width: number, height: number): Plan {
    const { tiles } = this.workspace.trace;
    tiles.wantsDrafts = this.motion.isZoomHeld;
    this.plan = this.#composer.plan(width, height);
    tiles.fetchWanted();
    return this.plan;
  }

  #paint(): void {
    clearTimeout(this.#sharpeningTimer);
    this.#sharpeningTimer = undefined;
    const { width, height } = this.#size;
    if (width === 0 || height === 0 || this.#stopped.signal.aborted) return;
    const { trace, app } = this.workspace;
    const plan = this.#planAndFetch(width, height);
    const sharpness = worse(plan.pinned.sharpness, plan.scrolling.sharpness);
    // The work of a view at rest waits for one more frame, so that the sharp picture is not kept waiting.
    const hasSharpened = sharpness === Sharpness.Sharp && this.#sharpness !== Sharpness.Sharp;
    const isAtRest = !this.#isMoving && this.#restTimer === undefined;
    const settled = isAtRest && sharpness === Sharpness.Sharp && !hasSharpened;
    this.#sharpness = sharpness;
    const canvas = prepareCanvas(this.element, width, height, app.theme.value.surface);
    const { scene, again } = this.#composer.paint(canvas, plan, settled);
    this.#scene = scene;
    this.#paintHover(scene, plan);
    if (again || (isAtRest && hasSharpened)) this.invalidate();
    if (settled) this.#rest(plan);
    else this.#isCensusDue = true;
    this.#setBusy(!settled || again || trace.pending > 0);
    this.#describe(plan);
    keepTargetInSight(this.workspace, plan);
  }

  #paintHover(scene: Scene, plan: Plan): void {
    const { point, hit } = this.hover.shown.value ?? {};
    const { rows, scale } = scene;
    if (!point || point.y < plan.axis.top) return;
    const isInGutter = point.x < scale.left;
    if (!isInGutter && point.x < scale.right) paintCrosshair(scene, plan.axis, point.x);
    clipped(scene.canvas, isInGutter ? { ...rows, left: 0 } : rows, () => hit?.paint?.(scene));
  }

  #rest({ pinned, scrolling }: Plan): void {
    if (!this.#isCensusDue) return;
    this.#isCensusDue = false;
    this.workspace.shownFunctions.set(functionsShown([pinned, scrolling], this.workspace.palette));
    this.hover.refresh();
  }

  #setBusy(isBusy: boolean): void {
    if (this.element.ariaBusy !== String(isBusy)) this.element.ariaBusy = String(isBusy);
  }

  /** Says on the element what it shows, for scripts that drive the viewer. */
  #describe({ scale, pinned, scrolling }: Plan): void {
    const { dataset } = this.element;
    const { box, layout } = scrolling;
    dataset.picture = Sharpness[this.#sharpness].toLowerCase();
    dataset.time = `${scale.span.from} ${scale.span.to}`;
    dataset.rows = `${box.left} ${box.top} ${box.width} ${box.height} ${layout.rowHeight}`;
    dataset.pins = `${pinned.box.top} ${pinned.box.height}`;
    dataset.level = `${scrolling.levelHeight}`;
  }
}
