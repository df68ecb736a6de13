// A cell shows the call that took most of its time, so the short calls that a search matches need marks.
import * as tables from 'generated/tables';
import type { SlotsRow } from 'generated/tables';
import { SearchRequest_Goal } from 'proto/queries_pb';
import { cssColor } from '../../base/color';
import { type Box, inside } from '../../base/geometry';
import { groupBy, upTo } from '../../base/lists';
import { type Span, spanOf } from '../../base/time';
import type { Context } from '../../data/context';
import { slotFacts } from '../../data/facts';
import { Latest } from '../../data/latest';
import { patternOf, type Selection, windowOf } from '../../data/scope';
import { slotOf } from '../../data/slots';
import type { Trace } from '../../data/trace';
import { fitSpan, pick } from '../../state/navigation';
import type { Hit, Scene } from '../scene';
import { drawText, fillBox, textWidth } from './canvas';
import { gridOver } from './columns';

/** Each part of the view is searched by itself, so that a burst cannot use up the marks of the others. */
const PARTS = 8;
const MOST_IN_A_PART = 1000;
const MARK_SIZE = 3;
const NOTE = 'Only the longest matches are marked. Zoom in to see them all.';

interface Marks {
  readonly search: string;
  readonly calls: readonly { row: SlotsRow; context: Context }[];
  readonly isCut: boolean;
}

function markHit({ workspace }: Scene, row: SlotsRow, { func }: Context): Hit {
  const { palette, trace } = workspace;
  return {
    tip: {
      title: row.function,
      color: palette.functionColor(func),
      facts: [...slotFacts(row), ['Track', trace.tracks.get(row.track)?.name]],
    },
    click: () => pick(workspace, { kind: 'slot', ...slotOf(row) }),
    doubleClick: () => fitSpan(workspace, spanOf(row)),
  };
}

function paintNote({ canvas, theme, rows }: Scene): void {
  const width = Math.min(textWidth(canvas, NOTE) + 12, rows.width);
  const box = { left: rows.left + rows.width - width, top: rows.top + rows.height - 18, width, height: 18 };
  fillBox(canvas, box, theme.surface, 0.9);
  drawText(canvas, NOTE, box.left + 6, box.top + 9, theme.text, width - 10);
}

export class MatchesPainter {
  readonly #latest: Latest<Marks>;

  constructor(private readonly trace: Trace) {
    this.#latest = new Latest(trace);
  }

  paint(scene: Scene, selection: Selection): void {
    const { canvas, scale, workspace, rows } = scene;
    const { palette } = workspace;
    const { pattern: search, functions } = workspace.search.matches.value ?? {};
    if (!search || !functions?.size) return;
    const { span, key } = gridOver(scale, 1);
    const load = (signal: AbortSignal) => this.#load(search, span, selection, signal);
    const marks = this.#latest.get(JSON.stringify([key, search, selection]), scene.settled, load);
    if (marks?.search !== search) return;
    const drawn: (Marks['calls'][number] & { box: Box })[] = [];
    for (const { row, context } of marks.calls) {
      const [left, right] = [scale.nearXOf(row.begin_ns), scale.nearXOf(row.end_ns)];
      const band = scene.extentOf(row.track)?.level(row.depth);
      // Cells show a wider call, unless its track shares a row with others.
      if (!band || (right - left >= MARK_SIZE && band.height >= 1)) continue;
      const [width, height] = [
        Math.max(Math.round(right - left), MARK_SIZE),
        Math.max(Math.round(band.height) - 1, MARK_SIZE),
      ];
      const box = { left: Math.round((left + right - width) / 2), top: Math.round(band.top), width, height };
      drawn.push({ row, context, box });
    }
    // A rim makes pale colours stand out too. Marks that touch share one.
    canvas.fillStyle = scene.theme.text;
    for (const { box } of drawn) canvas.fillRect(box.left - 1, box.top - 1, box.width + 2, box.height + 2);
    for (const [context, alike] of groupBy(drawn, (mark) => mark.context)) {
      canvas.fillStyle = cssColor(palette.markColor(context));
      for (const { box } of alike) canvas.fillRect(box.left, box.top, box.width, box.height);
    }
    if (marks.isCut) paintNote(scene);
    scene.probes.push((point) => {
      const mark = inside(point, rows) ? drawn.find(({ box }) => inside(point, box)) : undefined;
      return mark && markHit(scene, mark.row, mark.context);
    });
  }

  async #load(search: string, { from, to }: Span, selection: Selection, signal: AbortSignal): Promise<Marks> {
    const edge = (part: number): bigint => from + ((to - from) * BigInt(part)) / BigInt(PARTS);
    const ask = (part: number) => {
      const value = {
        function: patternOf(search),
        window: windowOf({ from: edge(part), to: edge(part + 1) }),
        selection,
        goal: SearchRequest_Goal.LONGEST,
        limit: BigInt(MOST_IN_A_PART + 1),
      };
      return this.trace.connection.table(tables.slots, { case: 'search', value }, { signal });
    };
    const parts = await Promise.all(upTo(PARTS).map(ask));
    const rows = parts.flatMap((part) => part.rows);
    const ids = [...new Set(rows.map((row) => row.context))];
    const { contexts } = await this.trace.contexts.resolve(ids, signal);
    const contextOf = new Map(ids.map((id, index) => [id, contexts[index]]));
    const calls = rows.flatMap((row) => {
      const context = contextOf.get(row.context);
      return context ? { row, context } : [];
    });
    return { search, calls, isCut: parts.some((part) => part.rows.length > MOST_IN_A_PART) };
  }
}
