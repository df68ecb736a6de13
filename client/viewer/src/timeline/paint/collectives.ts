import * as tables from 'generated/tables';
import type { CollectivesRow } from 'generated/tables';
import { distanceToSegment, inside, type Point } from '../../base/geometry';
import { groupBy, sum } from '../../base/lists';
import { overlaps, type Span, spanOf } from '../../base/time';
import { collectiveOf, describeEvent } from '../../data/events';
import { Latest } from '../../data/latest';
import { type Selection, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import type { TableSpec } from '../../net/table';
import { fitSpan, pick } from '../../state/navigation';
import type { Hit, Scene } from '../scene';
import { gridOver } from './columns';

const MOST_BANDS = 60;
/** With more members than this in all, bands are plain rectangles. */
const MOST_MEMBERS = 3000;

interface Collective {
  readonly row: CollectivesRow;
  readonly members: readonly { track: number; span: Span }[];
}

const identityOf = (row: CollectivesRow): string => [row.communicator, row.sequence, row.begin_ns].join();

/** Down along the members' begins, and up along their ends. */
function outlineOf(scene: Scene, { row, members }: Collective): Point[] {
  const placed = members.flatMap(({ track, span }) => {
    const extent = scene.extentOf(track);
    return extent ? [{ ...extent, span }] : [];
  });
  const parts =
    placed.length > 0 ? placed.sort((a, b) => a.top - b.top) : [{ ...scene.rows, span: spanOf(row) }];
  const side = (end: keyof Span): Point[] =>
    parts.flatMap(({ top, height, span }) => {
      const x = scene.scale.nearXOf(span[end]);
      return [top, top + height].map((y) => ({ x, y }));
    });
  return [...side('from'), ...side('to').reverse()];
}

function drawBand({ canvas, theme }: Scene, outline: readonly Point[], emphasis: number): void {
  canvas.beginPath();
  for (const { x, y } of outline) canvas.lineTo(x, y);
  canvas.closePath();
  canvas.fillStyle = canvas.strokeStyle = theme.band;
  canvas.globalAlpha = 0.08 * emphasis;
  canvas.fill();
  canvas.globalAlpha = 0.45 * emphasis;
  canvas.lineWidth = emphasis;
  canvas.stroke();
  canvas.globalAlpha = 1;
}

function collectiveHit({ workspace }: Scene, collective: Collective): Hit {
  const event = collectiveOf(collective.row);
  return {
    tip: describeEvent(event, workspace.trace.tracks),
    cursor: 'pointer',
    paint: (scene) => {
      drawBand(scene, outlineOf(scene, collective), 2);
    },
    click: () => {
      pick(workspace, event);
    },
    doubleClick: () => {
      fitSpan(workspace, event.span);
    },
  };
}

/** Draws each collective as a band across its members, if they are few enough. */
export class CollectivesPainter {
  /** False if the last picture had too many. */
  isDrawn = true;
  readonly #latest: Latest<Collective[] | 'too many'>;

  constructor(private readonly trace: Trace) {
    this.#latest = new Latest(trace);
  }

  paint(scene: Scene, selection: Selection): void {
    const { span, key } = gridOver(scene.scale, 1);
    const load = (signal: AbortSignal) => this.#load(span, selection, signal);
    const collectives = this.#latest.get(`${key} ${JSON.stringify(selection)}`, scene.settled, load);
    this.isDrawn = collectives !== 'too many';
    if (!collectives || collectives === 'too many') return;
    const drawn = collectives
      .filter(({ row }) => overlaps(spanOf(row), scene.scale.span))
      .map((collective) => ({ collective, outline: outlineOf(scene, collective) }));
    for (const { outline } of drawn) drawBand(scene, outline, 1);
    scene.probes.push((point) => {
      const touches = (corner: Point, index: number, outline: readonly Point[]): boolean =>
        distanceToSegment(point, corner, outline.at(index - 1) ?? corner) < 2;
      const found = inside(point, scene.rows) && drawn.find(({ outline }) => outline.some(touches));
      return found ? collectiveHit(scene, found.collective) : undefined;
    });
  }

  async #load(span: Span, selection: Selection, signal: AbortSignal): Promise<Collective[] | 'too many'> {
    const ask = async <Listed>(spec: TableSpec<Listed>, eachMember: boolean, most: number) => {
      const value = { window: windowOf(span), selection, eachMember, limit: BigInt(most + 1) };
      return (await this.trace.connection.table(spec, { case: 'collectives', value }, { signal })).rows;
    };
    const rows = await ask(tables.collectives, false, MOST_BANDS);
    if (rows.length > MOST_BANDS) return 'too many';
    const shownMembers = sum(rows.map((row) => Math.min(row.members, selection.take ?? Infinity)));
    const isDetailed = rows.length > 0 && shownMembers <= MOST_MEMBERS;
    const members = groupBy(
      isDetailed ? await ask(tables.collectiveMembers, true, MOST_MEMBERS) : [],
      identityOf,
    );
    return rows.map((row) => ({
      row,
      members: (members.get(identityOf(row)) ?? []).flatMap(
        ({ track, member_begin_ns: from, member_end_ns: to }) =>
          track === undefined ? [] : { track, span: { from, to } },
      ),
    }));
  }
}
