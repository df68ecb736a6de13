import * as tables from 'generated/tables';
import { ArrowKind } from 'proto/queries_pb';
import { type Box, clamp, distanceToSegment, inside, type Point } from '../../base/geometry';
import { groupBy, sum } from '../../base/lists';
import { contains } from '../../base/time';
import { type Arrow, arrowFacts, arrowOf, arrowTitle, type End } from '../../data/arrows';
import { Latest } from '../../data/latest';
import { type Selection, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import { fitSpan, pick } from '../../state/navigation';
import type { Hit, Scene } from '../scene';
import { clipped } from './canvas';
import { gridOver } from './columns';
import { colorOfKind } from './density';

/** More than this cannot be read. */
const MOST_ARROWS = 400;
const REACH = 3;

/** Arrows grow paler once they would cover more than this share of the rows. Those that leave the screen tell less. */
const MOST_INK = { whole: 0.05, leaving: 0.01 };
const OPACITY = { least: 0.12, most: 0.85 };

/** `box` is where it may be drawn, which leaves out the pins unless it ends on one. */
interface Segment {
  readonly from: Point;
  readonly to: Point;
  readonly box: Box;
}

const lengthOf = ({ from, to }: Segment): number => Math.hypot(to.x - from.x, to.y - from.y);

/** The part on screen, which keeps the slope of an arrow whose ends are very far away. */
function segmentOf(scene: Scene, { send, receive }: Arrow): Segment | undefined {
  const pointOf = ({ track, time }: End) => {
    const extent = track === undefined ? undefined : scene.extentOf(track);
    const x = scene.scale.xOf(time);
    const band = extent?.levelAt(x);
    return band && extent && { x, y: band.top + band.height / 2, box: extent.area.box };
  };
  const [from, to] = [pointOf(send), pointOf(receive)];
  const [left, right] = [scene.scale.left - 20, scene.scale.right + 20];
  if (!from || !to || Math.max(from.x, to.x) < left || Math.min(from.x, to.x) > right) return undefined;
  const cut = (point: Point): Point => {
    const x = Math.min(Math.max(point.x, left), right);
    return x === point.x ? point : { x, y: from.y + ((to.y - from.y) * (x - from.x)) / (to.x - from.x) };
  };
  return { from: cut(from), to: cut(to), box: from.box === to.box ? from.box : scene.rows };
}

function drawArrow(
  { canvas, theme }: Scene,
  { from, to }: Segment,
  isFlow: boolean,
  thickness: number,
): void {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const size = Math.min(4 + 2 * thickness, Math.hypot(to.x - from.x, to.y - from.y) / 2);
  canvas.strokeStyle = canvas.fillStyle = colorOfKind(isFlow ? 'flows' : 'messages', theme);
  canvas.lineWidth = thickness;
  canvas.setLineDash(isFlow ? [4, 2] : []);
  canvas.beginPath();
  canvas.moveTo(from.x, from.y);
  canvas.lineTo(to.x, to.y);
  canvas.stroke();
  canvas.setLineDash([]);
  canvas.beginPath();
  canvas.moveTo(to.x, to.y);
  for (const side of [-0.45, 0.45])
    canvas.lineTo(to.x - size * Math.cos(angle + side), to.y - size * Math.sin(angle + side));
  canvas.fill();
}

export function emphasiseArrow(scene: Scene, arrow: Arrow): void {
  const segment = segmentOf(scene, arrow);
  if (segment) clipped(scene.canvas, segment.box, () => drawArrow(scene, segment, arrow.isFlow, 2.5));
}

function arrowHit({ workspace, extentOf }: Scene, arrow: Arrow): Hit {
  return {
    tip: { title: arrowTitle(arrow), facts: arrowFacts(arrow, workspace.trace.tracks) },
    cursor: 'pointer',
    paint: (scene) => {
      emphasiseArrow({ ...scene, extentOf }, arrow);
    },
    click: () => {
      pick(workspace, { kind: 'arrow', ...arrow });
    },
    doubleClick: () => {
      fitSpan(workspace, arrow.span);
    },
  };
}

/** Draws the messages, or the flows, of the tracks on screen if they are few enough. */
export class ArrowsPainter {
  /** False if the last picture had too many. */
  isDrawn = true;
  readonly #latest: Latest<Arrow[] | 'too many'>;

  /** With `bothEnds`, an arrow that leaves the selection is left out. */
  constructor(
    private readonly trace: Trace,
    private readonly kind: ArrowKind,
    private readonly bothEnds: boolean,
  ) {
    this.#latest = new Latest(trace);
  }

  paint(scene: Scene, selection: Selection): void {
    const { span, key } = gridOver(scene.scale, 1);
    const arrows = this.#latest.get(`${key} ${JSON.stringify(selection)}`, scene.settled, async (signal) => {
      const value = {
        window: windowOf(span),
        selection,
        bothEnds: this.bothEnds,
        kinds: [this.kind],
        limit: BigInt(MOST_ARROWS + 1),
      };
      const { rows } = await this.trace.connection.table(
        tables.messages,
        { case: 'messages', value },
        { signal },
      );
      return rows.length > MOST_ARROWS ? 'too many' : rows.map(arrowOf);
    });
    this.isDrawn = arrows !== 'too many';
    if (!arrows || arrows === 'too many') return;
    const { canvas, rows, scale } = scene;
    const drawn = arrows.flatMap((arrow) => {
      // Flows from a forward pass to its backward pass cross all the time in between, and say nothing about it.
      const passesOver = arrow.isFlow && arrow.span.from < scale.span.from && arrow.span.to > scale.span.to;
      const segment = passesOver ? undefined : segmentOf(scene, arrow);
      return segment ? [{ arrow, segment }] : [];
    });
    for (const [isWhole, alike] of groupBy(drawn, ({ arrow }) => contains(scale.span, arrow.span))) {
      const allowed = MOST_INK[isWhole ? 'whole' : 'leaving'] * rows.width * rows.height;
      const ink = sum(alike.map(({ segment }) => Math.min(lengthOf(segment), rows.width)));
      for (const [box, members] of groupBy(alike, ({ segment }) => segment.box)) {
        clipped(canvas, box, () => {
          canvas.globalAlpha = clamp(allowed / ink, OPACITY.least, OPACITY.most);
          for (const { arrow, segment } of members) drawArrow(scene, segment, arrow.isFlow, 1);
        });
      }
    }
    scene.probes.push((point) => {
      const [nearest, ...others] = drawn
        .filter(({ segment }) => inside(point, segment.box))
        .map(({ arrow, segment }) => ({
          arrow,
          distance: distanceToSegment(point, segment.from, segment.to),
        }))
        .filter(({ distance }) => distance < 2 * REACH)
        .sort((a, b) => a.distance - b.distance);
      if (!nearest || nearest.distance >= REACH) return undefined;
      // In a band of arrows, the pointer is never off one, and cannot mean any in particular.
      return { ...arrowHit(scene, nearest.arrow), givesWay: others.length > 1 };
    });
  }
}
