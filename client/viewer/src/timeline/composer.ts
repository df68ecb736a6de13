import { ArrowKind } from 'proto/queries_pb';
import { onlyTracks, type Selection } from '../data/scope';
import type { Trace } from '../data/trace';
import { type Link, LINKS, linksIn } from '../state/view';
import type { Workspace } from '../state/workspace';
import { type ExtentOf, extentsOf } from './extents';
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
import { MatchesPainter } from './paint/matches';
import { RowsPainter } from './paint/rows';
import { outlineSlot, probeCells } from './paint/slots';
import { WideCallsSource } from './paint/wide_calls';
import { type Area, placesOf } from './picture';
import { type Plan, planOf, SCROLLBAR_WIDTH, thumbOf } from './plan';
import type { Painter, Scene, Strip } from './scene';

interface LinkPainter {
  readonly isDrawn: boolean;
  paint(scene: Scene, selection: Selection): void;
}

/** What the pins and the list each have of their own. */
class AreaPainters {
  readonly rows = new RowsPainter();
  readonly gutter = new GutterPainter();
  readonly matches: MatchesPainter;
  readonly links: Record<Link, LinkPainter>;

  constructor(trace: Trace, arePins: boolean) {
    this.matches = new MatchesPainter(trace);
    this.links = {
      messages: new ArrowsPainter(trace, ArrowKind.MESSAGE, arePins),
      flows: new ArrowsPainter(trace, ArrowKind.FLOW, arePins),
      collectives: new CollectivesPainter(trace),
    };
  }
}

/** Has `paint` draw as if the picture had no rows but those of `area`. */
function within(scene: Scene, { box }: Area, extentOf: ExtentOf, paint: Painter): void {
  clipped(scene.canvas, box, () => paint({ ...scene, rows: box, extentOf }));
}

/** Owns the painters of the timeline's parts, and calls them in order. */
export class Composer {
  readonly #minimap: Strip;
  readonly #summary: Strip;
  readonly #density: Density;
  readonly #counters: CounterStrips;
  readonly #wideCalls: WideCallsSource;
  readonly #pins: AreaPainters;
  readonly #list: AreaPainters;

  constructor(private readonly workspace: Workspace) {
    const { trace } = workspace;
    const activity = new Activity(trace);
    this.#minimap = minimap(activity);
    this.#summary = summaryStrip(activity);
    this.#density = new Density(trace);
    this.#counters = new CounterStrips(trace);
    this.#wideCalls = new WideCallsSource(trace);
    [this.#pins, this.#list] = [new AreaPainters(trace, true), new AreaPainters(trace, false)];
  }

  plan(width: number, height: number): Plan {
    return planOf(this.workspace, this.#strips(), width, height);
  }

  /** Does for the tiles that have come what the sharp picture would otherwise have to do for all at once. */
  prepare(): void {
    this.#list.rows.prepare(this.workspace.trace.tiles.arrived);
  }

  /** `again` is set if the picture showed that its plan was out of date. */
  paint(canvas: CanvasRenderingContext2D, plan: Plan, settled: boolean): { scene: Scene; again: boolean } {
    const { workspace } = this;
    const { scale, pinned, scrolling } = plan;
    const extents = extentsOf(workspace, plan);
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
      extentOf: extents.nearest,
    };
    const drawnLinks = (): string => LINKS.map((link) => this.#list.links[link].isDrawn).join();
    const linksBefore = drawnLinks();

    this.#paintFrame(scene, plan);
    for (const { strip, box } of plan.strips) strip.paint(scene, box);
    const wideCalls = this.#wideCalls.for(scene, [pinned, scrolling]);
    const grew = [];
    for (const area of [pinned, scrolling]) {
      const painters = area.isPinned ? this.#pins : this.#list;
      grew.push(painters.rows.paint(scene, area, wideCalls));
      painters.gutter.paint(scene, area);
      scene.probes.push(probeCells(scene, area));
    }
    clipped(canvas, rows, () => {
      this.#paintOverRows(scene, plan, extents);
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
      ...this.#shownLinks().map((link) =>
        this.#density.linkStrip(link, () => this.#list.links[link].isDrawn),
      ),
      ...(trace.info.markers > 0n ? [this.#density.markerStrip()] : []),
      ...this.#counters.for(view.value),
    ];
  }

  /** The gutter's background, the lines between the parts, and the scrollbar. */
  #paintFrame({ canvas, theme, scale, rows }: Scene, plan: Plan): void {
    const rule = (top: number): void => {
      fillBox(canvas, { left: 0, top, width: scale.right + SCROLLBAR_WIDTH, height: 1 }, theme.line);
    };
    fillBox(canvas, { left: 0, top: 0, width: scale.left, height: rows.top + rows.height }, theme.panel);
    for (const { box } of [...plan.strips.slice(1), plan.pinned]) {
      if (box.height > 0) rule(box.top + box.height + 2);
    }
    for (const thumb of [plan.pinned, plan.scrolling].map(thumbOf)) {
      if (thumb) fillBox(canvas, thumb, theme.faint, 0.5);
    }
  }

  #paintOverRows(
    scene: Scene,
    { pinned, scrolling }: Plan,
    { pin, listed }: ReturnType<typeof extentsOf>,
  ): void {
    const { list, view, pins } = this.workspace;
    const shown = list.part(placesOf(scrolling.lanes));
    const links = this.#shownLinks().reverse();
    const { picked } = view.value;
    if (pins.length > 0) {
      within(scene, pinned, pin, (ofPins) => {
        this.#pins.matches.paint(ofPins, onlyTracks(pins));
        if (pins.length < 2) return;
        for (const link of links) this.#pins.links[link].paint(ofPins, onlyTracks(pins));
        if (picked?.kind === 'arrow') emphasiseArrow(ofPins, picked);
      });
    }
    if (scrolling.lanes.length > 0) {
      within(scene, scrolling, listed, (ofList) => {
        this.#list.matches.paint(ofList, shown);
        if (links.includes('collectives')) this.#list.links.collectives.paint(ofList, shown);
      });
      // Arrows may lead from a row to a pin.
      for (const link of links) if (link !== 'collectives') this.#list.links[link].paint(scene, shown);
    } else if (list.count === 0) {
      const text = list.filter ? 'No track matches the filter.' : 'This trace has no calls.';
      drawText(scene.canvas, text, scene.scale.left + 16, scrolling.box.top + 20, scene.theme.faint);
    }
    paintMarkLines(scene);
    for (const overlay of overlaysOf(this.workspace).value) overlay(scene);
    if (picked?.kind === 'slot') outlineSlot(scene, [pinned, scrolling], picked, 2);
    if (picked?.kind === 'gap') outlineSlot(scene, [pinned, scrolling], { ...picked, depth: 0 }, 2);
    if (picked?.kind === 'arrow') emphasiseArrow(scene, picked);
  }
}
