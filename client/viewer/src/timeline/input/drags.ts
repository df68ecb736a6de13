// What dragging does, by where it starts.
import { clamp, inside, type Point } from '../../base/geometry';
import { between, panned, shifted, TimeScale } from '../../base/time';
import { fitPlaces, scrollTo, selectRange, showSpan } from '../../state/navigation';
import type { Workspace } from '../../state/workspace';
import { mapSpan } from '../paint/activity';
import { fillBox } from '../paint/canvas';
import { areaAt, type Plan, thumbOf } from '../plan';
import type { Hit, Scene } from '../scene';

export interface Drag {
  /** May return something to show in place of what is under the pointer. */
  move(point: Point): Hit | undefined;
  end?(point: Point): void;
  /** For a press that does not move. Without it, the thing under the pointer is clicked. */
  click?(): void;
}

const EDGE_REACH = 4;

/** The time of the selected range's other edge, if `x` is on one. */
export function oppositeEdge({ view }: Workspace, scale: TimeScale, x: number): bigint | undefined {
  const { range } = view.value;
  if (!range) return undefined;
  if (Math.abs(scale.xOf(range.to) - x) <= EDGE_REACH) return range.from;
  return Math.abs(scale.xOf(range.from) - x) <= EDGE_REACH ? range.to : undefined;
}

function selecting(workspace: Workspace, { scale }: Plan, start: Point): Drag {
  const anchor = oppositeEdge(workspace, scale, start.x) ?? scale.timeAt(start.x);
  return {
    move({ x }) {
      selectRange(workspace, between(anchor, scale.timeAt(x)));
      return undefined;
    },
  };
}

function panning(workspace: Workspace, plan: Plan, start: Point): Drag {
  const { scale } = plan;
  const area = areaAt(plan, start.y);
  return {
    move({ x, y }) {
      showSpan(workspace, panned(scale.span, (start.x - x) / scale.width));
      scrollTo(workspace, area, area.scroll + start.y - y);
      return undefined;
    },
  };
}

/** Moves the minimap's window if it is grabbed, and otherwise draws a new one. */
function mapping(workspace: Workspace, { minimap }: Plan, start: Point): Drag {
  const scale = new TimeScale(mapSpan(workspace), minimap.left, minimap.width);
  const { span } = workspace;
  const [left, right] = [scale.xOf(span.from), scale.xOf(span.to)];
  const isGrabbed =
    right - left < scale.width - 1 && start.x > left - EDGE_REACH && start.x < right + EDGE_REACH;
  const origin = scale.timeAt(start.x);
  return {
    move({ x }) {
      showSpan(
        workspace,
        isGrabbed ? shifted(span, scale.timeAt(x) - origin) : between(origin, scale.timeAt(x)),
      );
      return undefined;
    },
    click: () => showSpan(workspace, shifted(span, origin - (span.from + span.to) / 2n)),
  };
}

function scrolling(workspace: Workspace, plan: Plan, start: Point): Drag {
  const area = areaAt(plan, start.y);
  const { box, layout } = area;
  const thumb = thumbOf(area) ?? box;
  const grip =
    start.y >= thumb.top && start.y < thumb.top + thumb.height ? start.y - thumb.top : thumb.height / 2;
  const move = ({ y }: Point): undefined => {
    const share = clamp((y - grip - box.top) / (box.height - thumb.height || 1), 0, 1);
    scrollTo(workspace, area, share * layout.confine(Infinity));
  };
  return { move, click: () => move(start) };
}

/** Zooms in on the tracks that are swept in the gutter. */
function sweeping(workspace: Workspace, { scrolling: { layout, box } }: Plan, start: Point): Drag {
  const placeAt = (y: number): number =>
    layout.placeAt(layout.confine(workspace.view.value.scroll) + y - box.top);
  return {
    move: ({ y }) => ({
      paint({ canvas, theme, scale }: Scene) {
        fillBox(
          canvas,
          { left: 0, top: start.y, width: scale.right, height: y - start.y },
          theme.accent,
          0.25,
        );
      },
    }),
    end({ y }) {
      const first = Math.floor(placeAt(Math.min(y, start.y)));
      fitPlaces(workspace, { first, count: Math.max(Math.ceil(placeAt(Math.max(y, start.y))) - first, 1) });
    },
  };
}

export function dragFrom(workspace: Workspace, plan: Plan, start: Point, pans: boolean): Drag {
  if (inside(start, plan.minimap)) return mapping(workspace, plan, start);
  if (start.x >= plan.scale.right) return scrolling(workspace, plan, start);
  if (pans || inside(start, plan.axis)) return panning(workspace, plan, start);
  if (start.x >= plan.scale.left) return selecting(workspace, plan, start);
  return start.y >= plan.scrolling.box.top ? sweeping(workspace, plan, start) : { move: () => undefined };
}
