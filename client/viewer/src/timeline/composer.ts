import { ArrowKind } from 'proto/queries_pb';
import type { Box } from '../base/geometry';
import { TimeScale } from '../base/time';
import type { Selection } from '../data/scope';
import { type Link, LINKS, linksIn } from '../state/view';
import type { Workspace } from '../state/workspace';
import { LEVEL_HEIGHT, type Layout } from './layout';
import { minimap, summaryStrip } from './paint/activity';
import { ArrowsPainter, emphasiseArrow } from './paint/arrows';
import { axis, paintRange } from './paint/axis';
import { WideCallsSource } from './paint/wide_calls';
import { clipped, drawText, fillBox } from './paint/canvas';
import { CollectivesPainter } from './paint/collectives';
import { CounterStrips } from './paint/counters';
import { Density } from './paint/density';
import { GutterPainter, gutterWidth } from './paint/gutter';
import { RowsPainter } from './paint/rows';
import { outlineSlot, probeCells } from './paint/slots';
import { type Area, pinnedArea, placesOf, scrollingArea } from './picture';
import type { Scene, Strip } from './scene';

export const SCROLLBAR_WIDTH = 12;
const GAP = 5;
/** The most of the height below the strips that pinned tracks take. */
const PINNED_SHARE = 0.5;

/** Where everything goes in one picture. */
export interface Plan {
  readonly scale: TimeScale;
  readonly minimap: Box;
  readonly axis: Box;
  readonly strips: readonly { strip: Strip; box: Box }[];
  readonly layout: Layout;
  readonly pinned: Area;
  readonly scrolling: Area;
}

interface LinkPainter {
  readonly isDrawn: boolean;
  paint(scene: Scene, selection: Selection): void;
}

/** The thumb of the scrollbar; undefined if everything fits. */
export function thumbOf({ layout, scrolling: { box } }: Plan, scroll: number): Box | undefined {
  const range = layout.confine(Infinity);
  if (range === 0) return undefined;
  const height = Math.max((box.height * box.height) / layout.height, 24);
  const top = box.top + ((box.height - height) * layout.confine(scroll)) / range;
  return { left: box.left + box.width + 3, top, width: SCROLLBAR_WIDTH - 6, height };
}

function extentOf({ list, view }: Workspace, plan: Plan, track: number): ReturnType<Scene['extentOf']> {
  const { layout, pinned, scrolling } = plan;
  const pin = pinned.lanes.find((lane) => lane.track === track);
  const place = list.placeOf(track);
  if (place !== undefined) {
    const top = scrolling.box.top + layout.topOf(place) - layout.confine(view.value.scroll);
    const height = layout.topOf(place + 1) - layout.topOf(place);
    const isOnScreen = top + height > scrolling.box.top && top < scrolling.box.top + scrolling.box.height;
    if (isOnScreen || !pin) return { top, height };
  }
  return pin && { top: pinned.box.top + pin.top, height: pin.height };
}

/** Arranges the parts of the timeline and paints them in order. */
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
    this.#minimap = minimap(trace);
    this.#summary = summaryStrip(trace);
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
    const { workspace } = this;
    const left = Math.min(gutterWidth(workspace), Math.floor(width * 0.4));
    const scale = new TimeScale(workspace.span, left, Math.max(width - left - SCROLLBAR_WIDTH, 1));
    const boxAt = (top: number, boxHeight: number): Box => ({
      left,
      width: scale.width,
      top,
      height: boxHeight,
    });
    const keptForRows = Math.min(workspace.trace.info.tracks * LEVEL_HEIGHT, height / 3);
    let top = GAP;
    const strips = [];
    for (const strip of this.#strips()) {
      if (strips.length >= 2 && top + strip.height > height - keptForRows) break;
      strips.push({ strip, box: boxAt(top, strip.height) });
      top += strip.height + GAP;
    }
    const pinned = pinnedArea(workspace, scale, boxAt(top, Math.floor((height - top) * PINNED_SHARE)));
    if (pinned.lanes.length > 0) top += pinned.box.height + GAP;
    workspace.rowsHeight = Math.max(height - top, 1);
    const layout = workspace.layout();
    const scrolling = scrollingArea(workspace, scale, boxAt(top, workspace.rowsHeight), layout);
    const [minimapBox = boxAt(0, 0), axisBox = boxAt(0, 0)] = strips.map(({ box }) => box);
    return { scale, minimap: minimapBox, axis: axisBox, strips, layout, pinned, scrolling };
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
    const { list, overlays, view } = this.workspace;
    const shown = list.part(placesOf(scrolling.lanes));
    if (scrolling.lanes.length > 0) {
      for (const link of this.#shownLinks().reverse()) this.#links[link].paint(scene, shown);
    } else if (list.count === 0) {
      const text = list.filter ? 'No track matches the filter.' : 'This trace has no calls.';
      drawText(scene.canvas, text, scene.scale.left + 16, scrolling.box.top + 20, scene.theme.faint);
    }
    for (const overlay of overlays.value) overlay(scene);
    const { picked } = view.value;
    if (picked?.kind === 'slot') outlineSlot(scene, [pinned, scrolling], picked, 2);
    if (picked?.kind === 'arrow') emphasiseArrow(scene, picked);
  }
}
