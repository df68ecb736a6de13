import { ArrowKind } from 'proto/queries_pb';
import type { Selection } from '../data/scope';
import { type Link, LINKS, linksIn } from '../state/view';
import type { Workspace } from '../state/workspace';
import { LEVEL_HEIGHT } from './layout';
import { overlaysOf } from './overlays';
import { Activity, minimap, summaryStrip } from './paint/activity';
import { ArrowsPainter, emphasiseArrow } from './paint/arrows';
import { axis, paintRange } from './paint/axis';
import { clipped, drawText, fillBox } from './paint/canvas';
import { CollectivesPainter } from './paint/collectives';
import { CounterStrips } from './paint/counters';
import { Density } from './paint/density';
import { GutterPainter } from './paint/gutter';
import { markStrip, paintMarkLines } from './paint/marks';
import { RowsPainter } from './paint/rows';
import { outlineSlot, probeCells } from './paint/slots';
import { WideCallsSource } from './paint/wide_calls';
import { placesOf } from './picture';
import { extentOf, type Plan, planOf, SCROLLBAR_WIDTH, thumbOf } from './plan';
import type { Scene, Strip } from './scene';

interface LinkPainter {
  readonly isDrawn: boolean;
  paint(scene: Scene, selection: Selection): void;
}

/** Owns the painters of the timeline's parts, and calls them in order. */
export class Composer {
  readonly #minimap: Strip;
  readonly #summary: Strip;
  readonly #density: Density;
  readonly #counters: CounterStrips;
  readonly #wideCalls: WideCallsSource;
  readonly #links: Record<Link, LinkPainter>;
  readonly #rows = { pinned: new RowsPainter(), scrolling: new RowsPainter() };
  readonly #gutters = { pinned: new GutterPainter(), scrolling: new GutterPainter() };

  constructor(private readonly workspace: Workspace) {
    const { trace } = workspace;
    const activity = new Activity(trace);
    this.#minimap = minimap(activity);
    this.#summary = summaryStrip(activity);
    this.#density = new Density(trace);
    this.#counters = new CounterStrips(trace);
    this.#wideCalls = new WideCallsSource(trace);
    this.#links = {
      messages: new ArrowsPainter(trace, ArrowKind.MESSAGE),
      flows: new ArrowsPainter(trace, ArrowKind.FLOW),
      collectives: new CollectivesPainter(trace),
    };
  }

  plan(width: number, height: number): Plan {
    return planOf(this.workspace, this.#strips(), width, height);
  }

  /** `again` is set if the picture showed that its plan was out of date. */
  paint(canvas: CanvasRenderingContext2D, plan: Plan, settled: boolean): { scene: Scene; again: boolean } {
    const { workspace } = this;
    const { scale, pinned, scrolling, layout } = plan;
    const theme = workspace.app.theme.value;
    const rows = { ...pinned.box, height: scrolling.box.top + scrolling.box.height - pinned.box.top };
    const scene: Scene = {
      workspace,
      canvas,
      theme,
      scale,
      rows,
      settled,
      probes: [],
      extentOf: extentOf.bind(null, workspace, plan),
    };
    const drawnLinks = (): string => LINKS.map((link) => this.#links[link].isDrawn).join();
    const linksBefore = drawnLinks();

    this.#paintFrame(scene, plan);
    for (const { strip, box } of plan.strips) strip.paint(scene, box);
    const wideCalls = this.#wideCalls.for(scene, [pinned, scrolling]);
    const grew = [
      this.#rows.pinned.paint(scene, pinned, LEVEL_HEIGHT, wideCalls),
      this.#rows.scrolling.paint(scene, scrolling, layout.rowHeight, wideCalls),
    ];
    for (const area of [pinned, scrolling]) {
      this.#gutters[area.isPinned ? 'pinned' : 'scrolling'].paint(scene, area, layout.rowHeight);
      scene.probes.push(probeCells(scene, area));
    }
    clipped(canvas, rows, () => {
      this.#paintOverRows(scene, plan);
    });
    const { range } = workspace.view.value;
    clipped(canvas, { ...rows, top: 0, height: rows.top + rows.height }, () => {
      if (range) paintRange(scene, plan.axis, range);
    });
    return { scene, again: grew.includes(true) || drawnLinks() !== linksBefore };
  }

  #shownLinks(): Link[] {
    const { trace, view } = this.workspace;
    return linksIn(trace.info).filter((link) => !view.value.hidden.includes(link));
  }

  #strips(): Strip[] {
    const { trace, view } = this.workspace;
    return [
      this.#minimap,
      axis,
      ...(view.value.marks.length > 0 ? [markStrip] : []),
      ...(trace.info.tracks > 0 ? [this.#summary] : []),
      ...this.#shownLinks().map((link) => this.#density.linkStrip(link, () => this.#links[link].isDrawn)),
      ...(trace.info.markers > 0n ? [this.#density.markerStrip()] : []),
      ...this.#counters.for(view.value),
    ];
  }

  /** The gutter's background, the lines between the parts, and the scrollbar. */
  #paintFrame({ canvas, theme, scale, rows, workspace }: Scene, plan: Plan): void {
    const rule = (top: number): void => {
      fillBox(canvas, { left: 0, top, width: scale.right + SCROLLBAR_WIDTH, height: 1 }, theme.line);
    };
    fillBox(canvas, { left: 0, top: 0, width: scale.left, height: rows.top + rows.height }, theme.panel);
    for (const { box } of [...plan.strips.slice(1), plan.pinned]) {
      if (box.height > 0) rule(box.top + box.height + 2);
    }
    const thumb = thumbOf(plan, workspace.view.value.scroll);
    if (thumb) fillBox(canvas, thumb, theme.faint, 0.5);
  }

  #paintOverRows(scene: Scene, { pinned, scrolling }: Plan): void {
    const { list, view } = this.workspace;
    const shown = list.part(placesOf(scrolling.lanes));
    if (scrolling.lanes.length > 0) {
      for (const link of this.#shownLinks().reverse()) this.#links[link].paint(scene, shown);
    } else if (list.count === 0) {
      const text = list.filter ? 'No track matches the filter.' : 'This trace has no calls.';
      drawText(scene.canvas, text, scene.scale.left + 16, scrolling.box.top + 20, scene.theme.faint);
    }
    paintMarkLines(scene);
    for (const overlay of overlaysOf(this.workspace).value) overlay(scene);
    const { picked } = view.value;
    if (picked?.kind === 'slot') outlineSlot(scene, [pinned, scrolling], picked, 2);
    if (picked?.kind === 'gap') outlineSlot(scene, [pinned, scrolling], { ...picked, depth: 0 }, 2);
    if (picked?.kind === 'arrow') emphasiseArrow(scene, picked);
  }
}
