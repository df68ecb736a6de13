// One function's time in each process.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { ProfileRequest_Grouping } from 'proto/queries_pb';
import { Selection_Order } from 'proto/scope_pb';
import { formatCount, formatDuration, formatExact } from '../base/format';
import { inside } from '../base/geometry';
import { exactly, patternOf } from '../data/scope';
import type { Row, Table } from '../net/table';
import { jumpTo } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import { drawText, fillBox, textWidth } from '../timeline/paint/canvas';
import { useTable } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { useSelected, useView, useWorkspace } from '../ui/hooks';
import { Plot, type PlotPainter } from '../ui/plot';
import type { Scope } from '../ui/scope';
import { functionColorOf } from './function_name';

const MOST_BARS = 140_000;
/** Of more than MOST_BARS, this many are shown: those that wait least, for the others wait for them. */
const SUSPECTS = 20_000;
const WIDEST_BAR = 56;
const MARGIN = { left: 64, right: 12, top: 10, bottom: 20 };

type Measure = 'exclusive_ns' | 'inclusive_ns';

interface Bar {
  /** The number of its process, or of its track if the trace has one process. */
  readonly id: number;
  readonly kind: 'process' | 'track';
  readonly time: bigint;
}

const nameOf = ({ kind, id }: Bar): string => `${kind} ${id}`;
const byTime = (a: Bar, b: Bar): number => Number(a.time - b.time);

function medianOf(ranked: readonly Bar[]): bigint {
  return ((ranked[(ranked.length - 1) >> 1]?.time ?? 0n) + (ranked[ranked.length >> 1]?.time ?? 0n)) / 2n;
}

function barOf(row: Row, measure: Measure): Bar {
  const kind = row.get('track') === null ? 'process' : 'track';
  return { kind, id: row.number(kind), time: row.bigint(measure) };
}

function show(workspace: Workspace, { kind, id }: Bar): void {
  jumpTo(workspace, kind === 'process' ? { process: id } : { tracks: [id] });
}

/** With more bars than pixels, a column shows the least of its bars, and more faintly the greatest. */
function spreadPainter(
  workspace: Workspace,
  bars: readonly Bar[],
  ranked: readonly Bar[],
  color?: string,
): PlotPainter {
  return (canvas, whole, theme) => {
    const [first, last, most] = [bars[0], bars.at(-1), ranked.at(-1)];
    if (!first || !last || !most) return undefined;
    const width = Math.min(whole.width - MARGIN.left - MARGIN.right, Math.max(bars.length * WIDEST_BAR, 150));
    const box = { ...MARGIN, width, height: whole.height - MARGIN.top - MARGIN.bottom };
    const bottom = box.top + box.height;
    const count = Math.max(Math.min(bars.length, Math.floor(width / 2)), 1);
    const xOf = (column: number): number => Math.round(box.left + (column * width) / count);
    const heightOf = ({ time }: { time: bigint }): number =>
      Math.ceil((Number(time) / Number(most.time || 1n)) * box.height);
    const barsIn = (column: number): Bar[] =>
      bars.slice((column * bars.length) / count, ((column + 1) * bars.length) / count).sort(byTime);
    const gap = Math.floor(width / count / 5);
    for (let column = 0; column < count; column++) {
      const members = barsIn(column);
      for (const [bar = first, alpha] of [
        [members.at(-1), 0.5],
        [members[0], 1],
      ] as const) {
        const shape = { left: xOf(column), top: bottom - heightOf(bar), height: heightOf(bar) };
        fillBox(
          canvas,
          { ...shape, width: xOf(column + 1) - xOf(column) - gap },
          color ?? theme.accent,
          alpha,
        );
      }
    }
    fillBox(
      canvas,
      { ...box, top: bottom - heightOf({ time: medianOf(ranked) }), height: 1 },
      theme.text,
      0.5,
    );
    const endAt = (text: string, right: number, y: number): void => {
      drawText(canvas, text, right - textWidth(canvas, text), y, theme.faint);
    };
    endAt(formatDuration(most.time), box.left - 6, box.top + 3);
    endAt('0', box.left - 6, bottom - 3);
    drawText(canvas, nameOf(first), box.left, bottom + 11, theme.faint);
    if (last !== first) endAt(nameOf(last), box.left + width, bottom + 11);
    return (point) => {
      const bar = inside(point, box)
        ? barsIn(Math.floor(((point.x - box.left) / width) * count)).at(-1)
        : undefined;
      return (
        bar && {
          tip: { title: nameOf(bar), facts: [['Time', formatExact(bar.time)]] },
          click: () => show(workspace, bar),
        }
      );
    };
  };
}

function SpreadChart({
  table,
  measure,
  isPart,
}: {
  table: Table;
  measure: Measure;
  isPart: boolean;
}): JSX.Element {
  const workspace = useWorkspace();
  const bars = useMemo(
    () => table.rows.map((row) => barOf(row, measure)).sort((a, b) => a.id - b.id),
    [table, measure],
  );
  const ranked = useMemo(() => [...bars].sort(byTime), [bars]);
  const color = functionColorOf(workspace, table.rows[0]);
  const paint = useMemo(() => spreadPainter(workspace, bars, ranked, color), [workspace, bars, color]);
  const extreme = (label: string, bar: Bar | undefined) =>
    bar && (
      <button class="link" onClick={() => show(workspace, bar)}>
        {label} {formatDuration(bar.time)} ({nameOf(bar)})
      </button>
    );
  return (
    <>
      <Plot label="Time in each process" paint={paint} />
      <div class="bar spread">
        {extreme('least', ranked[0])}
        <span>median {formatDuration(medianOf(ranked))}</span>
        {extreme('most', ranked.at(-1))}
        {isPart && <span class="error">of the {formatCount(SUSPECTS)} tracks that wait least</span>}
      </div>
    </>
  );
}

export function Spread(props: { name: string; scope: Scope; measure: Measure }): JSX.Element {
  const { window, selection } = props.scope;
  const under = patternOf(useView('under'));
  const { PROCESS, TRACK } = ProfileRequest_Grouping;
  const workspace = useWorkspace();
  const { processes, tracks } = workspace.trace.info;
  const listed = useSelected(workspace.trace.arrivals, () => workspace.list.count ?? tracks);
  const isPart = Math.min(processes > 1 ? processes : tracks, listed) > MOST_BARS;
  const value = {
    window,
    selection: isPart ? { ...selection, order: Selection_Order.LEAST_WAITING, take: SUSPECTS } : selection,
    grouping: processes > 1 && !isPart ? PROCESS : TRACK,
    function: patternOf(exactly(props.name)),
    under,
    limit: BigInt(MOST_BARS),
  };
  return (
    <AnswerView answer={useTable({ case: 'profile', value })}>
      {(table) => <SpreadChart table={table} measure={props.measure} isPart={isPart} />}
    </AnswerView>
  );
}
