// The share of each category over time: for the view, and for the whole trace as a minimap.
import { formatShare } from '../../base/format';
import type { Box } from '../../base/geometry';
import { greatest } from '../../base/lists';
import { type Span, TimeScale, union } from '../../base/time';
import { Latest } from '../../data/latest';
import { selectionOf, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import type { Workspace } from '../../state/workspace';
import { CATEGORIES } from '../palette';
import type { Scene, Strip } from '../scene';
import { fillBox, outlineBox } from './canvas';
import { type Chart, gridOver, labelStrip, paintStack, probeChart, totalsOf } from './columns';

const PIXELS_PER_COLUMN = 2;

interface ActivityChart extends Chart {
  /** The share that fills a strip. Where most tracks are idle, it is less than 1. */
  readonly full: number;
}

class Activity {
  readonly #latest: Latest<ActivityChart>;

  constructor(private readonly trace: Trace) {
    this.#latest = new Latest(trace);
  }

  over({ workspace, settled }: Scene, scale: TimeScale): ActivityChart | undefined {
    const { filter } = workspace.view.value;
    const { span, columns, key } = gridOver(scale, PIXELS_PER_COLUMN);
    return this.#latest.get(`${key} ${filter}`, settled, async (signal) => {
      const value = { window: windowOf(span), selection: selectionOf(filter), columns };
      const [row] = (await this.trace.connection.table({ case: 'activity', value }, { signal })).rows;
      if (!row) return { span, series: [], full: 1 };
      const series = Object.values(CATEGORIES).map((category) => ({
        ...category,
        values: row.numbers(category.key),
      }));
      const from = row.bigint('from_ns');
      const chart = {
        span: { from, to: from + row.bigint('cell_ns') * BigInt(series[0]?.values.length ?? 0) },
        series,
      };
      return { ...chart, full: fullShare(chart) };
    });
  }
}

function fullShare(chart: Chart): number {
  const most = greatest(totalsOf(chart));
  return [0.05, 0.1, 0.25, 0.5].find((share) => most <= share) ?? 1;
}

export function summaryStrip(trace: Trace): Strip {
  const activity = new Activity(trace);
  return {
    height: 32,
    paint(scene, box) {
      const chart = activity.over(scene, scene.scale);
      const full = chart?.full ?? 1;
      labelStrip(scene, box, 'Activity', `0 to ${full * 100} % of tracks`);
      if (!chart) return;
      paintStack(scene, scene.scale, box, chart, full);
      probeChart(scene, box, chart, 'Share of tracks', (share) => (share > 0 ? formatShare(share) : ''));
    },
  };
}

/** The time that the minimap shows. */
export const mapSpan = (workspace: Workspace): Span => union(workspace.trace.home, workspace.span);

export function minimap(trace: Trace): Strip {
  const activity = new Activity(trace);
  return {
    height: 18,
    paint(scene, box) {
      const { canvas, theme, workspace } = scene;
      const scale = new TimeScale(mapSpan(workspace), box.left, box.width);
      const boxOf = ({ from, to }: Span): Box => {
        const left = Math.round(scale.xOf(from));
        return { ...box, left, width: Math.max(Math.round(scale.xOf(to)) - left, 1) };
      };
      labelStrip(scene, box, 'Whole trace');
      const chart = activity.over(scene, new TimeScale(trace.home, box.left, box.width));
      fillBox(canvas, box, theme.muted);
      if (chart) paintStack(scene, scale, box, chart, chart.full);
      const shown = boxOf(workspace.span);
      const right = shown.left + shown.width;
      fillBox(canvas, { ...box, width: shown.left - box.left }, theme.surface, 0.65);
      fillBox(canvas, { ...box, left: right, width: scale.right - right }, theme.surface, 0.65);
      const { range } = workspace.view.value;
      if (range) fillBox(canvas, { ...boxOf(range), top: box.top + box.height - 3, height: 3 }, theme.text);
      if (shown.width < box.width) outlineBox(canvas, shown, theme.accent, 2);
    },
  };
}
