// The share of each category over time: for the view, and for the whole trace as a minimap.
import { formatShare } from '../../base/format';
import type { Box } from '../../base/geometry';
import { type Span, TimeScale, union } from '../../base/time';
import { Latest } from '../../data/latest';
import { selectionOf, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import type { Workspace } from '../../state/workspace';
import { CATEGORIES } from '../palette';
import type { Scene, Strip } from '../scene';
import { fillBox, outlineBox } from './canvas';
import { type Chart, gridOver, labelStrip, paintStack, probeChart } from './columns';

const PIXELS_PER_COLUMN = 2;

class Activity {
  readonly #latest: Latest<Chart>;

  constructor(private readonly trace: Trace) {
    this.#latest = new Latest(trace);
  }

  over({ workspace, settled }: Scene, scale: TimeScale): Chart | undefined {
    const { filter } = workspace.view.value;
    const { span, columns, key } = gridOver(scale, PIXELS_PER_COLUMN);
    return this.#latest.get(`${key} ${filter}`, settled, async (signal) => {
      const value = { window: windowOf(span), selection: selectionOf(filter), columns };
      const [row] = (await this.trace.connection.table({ case: 'activity', value }, { signal })).rows;
      if (!row) return { span, series: [] };
      const series = Object.values(CATEGORIES).map((category) => ({
        ...category,
        values: row.numbers(category.key),
      }));
      const from = row.bigint('from_ns');
      return {
        span: { from, to: from + row.bigint('cell_ns') * BigInt(series[0]?.values.length ?? 0) },
        series,
      };
    });
  }
}

export function summaryStrip(trace: Trace): Strip {
  const activity = new Activity(trace);
  return {
    height: 36,
    paint(scene, box) {
      labelStrip(scene, box, 'Activity', 'share of tracks');
      const chart = activity.over(scene, scene.scale);
      if (!chart) return;
      paintStack(scene, scene.scale, box, chart, 1);
      probeChart(scene, box, chart, 'Share of tracks', (share) => (share > 0 ? formatShare(share) : ''));
    },
  };
}

/** The time that the minimap shows. */
export const mapSpan = (workspace: Workspace): Span => union(workspace.trace.home, workspace.span);

export function minimap(trace: Trace): Strip {
  const activity = new Activity(trace);
  return {
    height: 22,
    paint(scene, box) {
      const { canvas, theme, workspace } = scene;
      const scale = new TimeScale(mapSpan(workspace), box.left, box.width);
      const boxOf = ({ from, to }: Span): Box => {
        const left = Math.round(scale.xOf(from));
        return { ...box, left, width: Math.max(Math.round(scale.xOf(to)) - left, 1) };
      };
      labelStrip(scene, box, 'Whole trace');
      const chart = activity.over(scene, new TimeScale(trace.home, box.left, box.width));
      if (chart) paintStack(scene, scale, box, chart, 1);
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
