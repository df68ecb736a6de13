// The share of each category over time: for the view, and for the whole trace as a minimap.
import * as tables from 'generated/tables';
import { formatShare } from '../../base/format';
import type { Box } from '../../base/geometry';
import { greatest } from '../../base/lists';
import { contains, keyOf, type Span, TimeScale, union, zoomed } from '../../base/time';
import { Latest } from '../../data/latest';
import { selectionOf, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import type { Workspace } from '../../state/workspace';
import { CATEGORIES } from '../palette';
import type { Scene, Strip } from '../scene';
import { fillBox, outlineBox } from './canvas';
import {
  type Chart,
  columnWidth,
  type Grid,
  gridOver,
  labelStrip,
  paintStack,
  probeChart,
  totalsOf,
} from './columns';

/** A chart costs the server as much as a frame of all tracks, so one that is on the move is rough. */
const PIXELS_PER_COLUMN = { atRest: 2, moving: 12 };

interface ActivityChart extends Chart {
  /** The share that fills a strip. Where most tracks are idle, it is less than 1. */
  readonly full: number;
}

async function loadChart(
  { connection }: Trace,
  { span, columns }: Grid,
  filter: string,
  signal: AbortSignal,
): Promise<ActivityChart> {
  const value = { window: windowOf(span), selection: selectionOf(filter), columns };
  const [row] = (await connection.table(tables.activity, { case: 'activity', value }, { signal })).rows;
  if (!row) return { span, series: [], full: 1 };
  const series = Object.values(CATEGORIES).map((category) => ({
    ...category,
    values: row[category.key],
  }));
  const from = row.from_ns;
  const chart = {
    span: { from, to: from + row.cell_ns * BigInt(series[0]?.values.length ?? 0) },
    series,
  };
  return { ...chart, full: fullShare(chart) };
}

/** The charts of the two strips. When the whole trace is on screen, they are one. */
export class Activity {
  readonly #whole: Latest<ActivityChart>;
  readonly #shown: Latest<ActivityChart>;
  #lastShown: ActivityChart | undefined;

  constructor(private readonly trace: Trace) {
    [this.#whole, this.#shown] = [new Latest(trace), new Latest(trace)];
  }

  whole(scene: Scene): ActivityChart | undefined {
    const scale = new TimeScale(this.trace.home, 0, scene.scale.width);
    return this.#get(this.#whole, scene, gridOver(scale, PIXELS_PER_COLUMN.atRest));
  }

  shown(scene: Scene): ActivityChart | undefined {
    const { scale, settled } = scene;
    if (keyOf(scale.span) === keyOf(this.trace.home)) {
      this.#lastShown = this.whole(scene);
    } else if (settled) {
      this.#lastShown = this.#get(this.#shown, scene, gridOver(scale, PIXELS_PER_COLUMN.atRest));
    } else if (!this.#lastShown || !serves(this.#lastShown, scale)) {
      const around = new TimeScale(zoomed(scale.span, 2), 0, 2 * scale.width);
      this.#lastShown = this.#get(this.#shown, scene, gridOver(around, PIXELS_PER_COLUMN.moving));
    }
    return this.#lastShown;
  }

  #get(latest: Latest<ActivityChart>, { workspace, settled }: Scene, grid: Grid): ActivityChart | undefined {
    const { filter } = workspace.view.value;
    return latest.get(`${grid.key} ${filter}`, settled, (signal) =>
      loadChart(this.trace, grid, filter, signal),
    );
  }
}

/** Whether a chart is good enough for a view on the move. */
function serves(chart: Chart, scale: TimeScale): boolean {
  return contains(chart.span, scale.span) && columnWidth(chart, scale) <= 2 * PIXELS_PER_COLUMN.moving;
}

function fullShare(chart: Chart): number {
  const most = greatest(totalsOf(chart));
  return [0.05, 0.1, 0.25, 0.5].find((share) => most <= share) ?? 1;
}

export function summaryStrip(activity: Activity): Strip {
  return {
    height: 32,
    paint(scene, box) {
      const chart = activity.shown(scene);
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

export function minimap(activity: Activity): Strip {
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
      const chart = activity.whole(scene);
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
