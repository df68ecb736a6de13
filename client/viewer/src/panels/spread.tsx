// One function's time in each process.
import * as tables from 'generated/tables';
import type { SpreadBinsRow, SpreadReport } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatDuration, formatExact } from '../base/format';
import { inside } from '../base/geometry';
import { exactly, patternOf } from '../data/scope';
import { jumpTo } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import { drawText, fillBox, textWidth } from '../timeline/paint/canvas';
import { useReport } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { useObserved, useView, useWorkspace } from '../ui/hooks';
import { Plot, type PlotPainter } from '../ui/plot';
import type { Scope } from '../ui/scope';

const MOST_BINS = 256;
const WIDEST_BAR = 56;
const MARGIN = { left: 64, right: 12, top: 10, bottom: 20 };

/** A process, or a track if the trace has one process. */
interface Member {
  readonly id: number;
  readonly kind: 'process' | 'track';
}

interface Bar extends Member {
  readonly time: bigint;
}

const numberOf = ({ kind, id }: Member): string => `${kind} ${id}`;
const nameOf = ({ trace }: Workspace, member: Member): string =>
  (member.kind === 'track' ? trace.tracks.get(member.id)?.name : undefined) ?? numberOf(member);

function memberOf(bin: SpreadBinsRow, which: 'first' | 'last' | 'min' | 'max'): Member {
  const track = bin[`${which}_track`];
  return track === undefined
    ? { kind: 'process', id: bin[`${which}_process`] ?? NaN }
    : { kind: 'track', id: track };
}

const barOf = (bin: SpreadBinsRow, which: 'min' | 'max'): Bar => ({
  ...memberOf(bin, which),
  time: bin[`${which}_ns`],
});

/** The first of those with the least time, or with the most. Requires a bin. */
function extremeOf(bins: readonly SpreadBinsRow[], which: 'min' | 'max'): Bar {
  const isBeyond = (a: Bar, b: Bar): boolean => (which === 'min' ? a.time < b.time : a.time > b.time);
  return bins.map((bin) => barOf(bin, which)).reduce((best, bar) => (isBeyond(bar, best) ? bar : best));
}

function show(workspace: Workspace, { kind, id }: Member): void {
  jumpTo(workspace, kind === 'process' ? { process: id } : { tracks: [id] });
}

/** A bin of several shows the least of them, and more faintly the greatest. */
function spreadPainter(
  workspace: Workspace,
  bins: readonly SpreadBinsRow[],
  median: bigint,
  color?: string,
): PlotPainter {
  return (canvas, whole, theme) => {
    const [first, last] = [bins[0], bins.at(-1)];
    if (!first || !last) return undefined;
    const most = extremeOf(bins, 'max').time;
    const width = Math.min(whole.width - MARGIN.left - MARGIN.right, Math.max(bins.length * WIDEST_BAR, 150));
    const box = { ...MARGIN, width, height: whole.height - MARGIN.top - MARGIN.bottom };
    const bottom = box.top + box.height;
    const xOf = (column: number): number => Math.round(box.left + (column * width) / bins.length);
    const heightOf = (time: bigint): number => Math.ceil((Number(time) / Number(most || 1n)) * box.height);
    const gap = Math.floor(width / bins.length / 5);
    bins.forEach((bin, column) => {
      const across = { left: xOf(column), width: Math.max(xOf(column + 1) - xOf(column) - gap, 1) };
      for (const [which, alpha] of [
        ['max', 0.5],
        ['min', 1],
      ] as const) {
        const height = heightOf(barOf(bin, which).time);
        fillBox(canvas, { ...across, top: bottom - height, height }, color ?? theme.accent, alpha);
      }
    });
    fillBox(canvas, { ...box, top: bottom - heightOf(median), height: 1 }, theme.text, 0.5);
    const endAt = (text: string, right: number, y: number): void => {
      drawText(canvas, text, right - textWidth(canvas, text), y, theme.faint);
    };
    endAt(formatDuration(most), box.left - 6, box.top + 3);
    endAt('0', box.left - 6, bottom - 3);
    drawText(canvas, numberOf(memberOf(first, 'first')), box.left, bottom + 11, theme.faint);
    if (last !== first) endAt(numberOf(memberOf(last, 'last')), box.left + width, bottom + 11);
    return (point) => {
      const bin = inside(point, box) && bins[Math.floor(((point.x - box.left) / width) * bins.length)];
      if (!bin) return undefined;
      const bar = barOf(bin, 'max');
      return {
        tip: { title: nameOf(workspace, bar), facts: [['Time', formatExact(bar.time)]] },
        click: () => show(workspace, bar),
      };
    };
  };
}

function SpreadChart({ report, color }: { report: SpreadReport; color: string | undefined }): JSX.Element {
  const workspace = useWorkspace();
  useObserved(workspace.trace.arrivals);
  const [bins, median] = [report.bins.rows, report.record.median_ns ?? 0n];
  const paint = useMemo(() => spreadPainter(workspace, bins, median, color), [workspace, report, color]);
  if (bins.length === 0) return <p class="empty">No process is selected.</p>;
  const extreme = (label: string, bar: Bar) => (
    <button class="link" title={nameOf(workspace, bar)} onClick={() => show(workspace, bar)}>
      {label} {formatDuration(bar.time)} ({nameOf(workspace, bar)})
    </button>
  );
  return (
    <>
      <Plot label="Time in each process" paint={paint} />
      <div class="bar spread">
        {extreme('least', extremeOf(bins, 'min'))}
        <span>median {formatDuration(median)}</span>
        {extreme('most', extremeOf(bins, 'max'))}
      </div>
    </>
  );
}

export function Spread(props: {
  name: string;
  color: string | undefined;
  scope: Scope;
  inclusive: boolean;
}): JSX.Element {
  const {
    name,
    color,
    scope: { window, selection },
    inclusive,
  } = props;
  const patterns = { function: patternOf(exactly(name)), under: patternOf(useView('under')) };
  const value = { window, selection, ...patterns, inclusive, bins: MOST_BINS };
  return (
    <AnswerView answer={useReport(tables.spread, { case: 'spread', value })}>
      {(report) => <SpreadChart report={report} color={color} />}
    </AnswerView>
  );
}
