import * as tables from 'generated/tables';
import type { CounterColumnsRow } from 'generated/tables';
import { CountersRequest_Form } from 'proto/queries_pb';
import { cssColor, seriesColor } from '../../base/color';
import { formatAmount } from '../../base/format';
import type { Box } from '../../base/geometry';
import { greatest, groupBy, sum } from '../../base/lists';
import type { Span } from '../../base/time';
import { type Counter, loadCounters, shownCounters } from '../../data/counters';
import { Latest } from '../../data/latest';
import { windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import type { View } from '../../state/view';
import type { Scene, Strip } from '../scene';
import { drawText, fillBox, textWidth } from './canvas';
import { type Chart, forEachColumn, gridOver, labelStrip, paintStack, probeChart, totalsOf } from './columns';

const HEIGHT = 34;
const HEIGHT_WITHOUT_TRACKS = 76;
const KEY_HEIGHT = 14;
/** Columns get wider when there are so many counters that an answer would hold more values than this. */
const MOST_VALUES = 200_000;

/** Makes a strip whose chart follows the view. */
function counterStrip(
  trace: Trace,
  counters: readonly Counter[],
  chartOf: (span: Span, rows: readonly CounterColumnsRow[]) => Chart,
  paint: (scene: Scene, box: Box, chart: Chart) => void,
): Strip {
  const latest = new Latest<Chart>(trace);
  return {
    height:
      (trace.info.tracks > 0 ? HEIGHT : HEIGHT_WITHOUT_TRACKS) + (counters[0]?.category ? KEY_HEIGHT : 0),
    paint(scene, box) {
      const pixels = Math.max(2, (3 * counters.length * box.width) / MOST_VALUES);
      const { span, columns, key } = gridOver(scene.scale, pixels);
      const chart = latest.get(key, scene.settled, async (signal) => {
        const ids = counters.map(({ id }) => id);
        const value = { window: windowOf(span), counters: ids, form: CountersRequest_Form.COLUMNS, columns };
        return chartOf(
          span,
          (await trace.connection.table(tables.counterColumns, { case: 'counters', value }, { signal })).rows,
        );
      });
      paint(scene, box, chart ?? { span, series: [] });
    },
  };
}

/** One counter: its mean as an area, and the range of its values in each column as a line. */
function singleStrip(trace: Trace, counter: Counter): Strip {
  const color = seriesColor(counter.id);
  const chartOf = (span: Span, [row]: readonly CounterColumnsRow[]): Chart => ({
    span,
    series: (['min', 'mean', 'max'] as const).map((name) => ({ name, color, values: row?.[name] ?? [] })),
  });
  return counterStrip(trace, [counter], chartOf, (scene, box, chart) => {
    const [least = [], means = [], most = []] = chart.series.map(({ values }) => values);
    const [low, high] = [-greatest(least.map((value) => -value)), greatest(most)];
    const yOf = (value: number): number =>
      box.top + Math.round((box.height - 1) * (1 - (value - low) / (high - low || 1)));
    labelStrip(scene, box, counter.name, counter.owner);
    const paint = cssColor(color);
    forEachColumn(scene.scale, chart, (column, left, width) => {
      const [bottom, mean, top] = [
        yOf(least[column] ?? NaN),
        yOf(means[column] ?? NaN),
        yOf(most[column] ?? NaN),
      ];
      fillBox(scene.canvas, { left, top: mean, width, height: yOf(0) - mean + 1 }, paint, 0.35);
      fillBox(scene.canvas, { left, top, width, height: bottom - top + 1 }, paint);
    });
    drawText(
      scene.canvas,
      `≤ ${formatAmount(high, counter.unit)}`,
      box.left + 4,
      box.top + 7,
      scene.theme.text,
    );
    const title = [counter.name, counter.owner].filter(Boolean).join(' of ');
    probeChart(scene, box, chart, title, (value) => formatAmount(value, counter.unit));
  });
}

function paintKey({ canvas, theme }: Scene, box: Box, { series }: Chart): void {
  let right = box.left + box.width;
  for (const { name, color } of [...series].reverse().slice(0, 8)) {
    const width = textWidth(canvas, name) + 22;
    right -= width;
    fillBox(canvas, { left: right + 4, top: box.top + 3, width: 8, height: 8 }, cssColor(color));
    drawText(canvas, name, right + 16, box.top + 7, theme.text);
  }
}

/** Counters of one unit, summed over hosts or links and stacked by category. */
function categoryStrip(trace: Trace, counters: readonly Counter[], categories: readonly string[]): Strip {
  const unit = counters[0]?.unit ?? '';
  const categoryOf = new Map(counters.map(({ id, category }) => [id, category]));
  const chartOf = (span: Span, rows: readonly CounterColumnsRow[]): Chart => ({
    span,
    series: [...groupBy(rows, (row) => categoryOf.get(row.counter) ?? '')]
      .map(([name, members]) => {
        const means = members.map((row) => row.mean);
        const values = means[0]?.map((_, column) => sum(means.map((mean) => mean[column]))) ?? [];
        return { name, color: seriesColor(categories.indexOf(name)), values };
      })
      .sort((a, b) => a.name.localeCompare(b.name)),
  });
  return counterStrip(trace, counters, chartOf, (scene, box, chart) => {
    const high = greatest(totalsOf(chart));
    labelStrip(scene, box, `${unit} by category`, `≤ ${formatAmount(high, unit)}`);
    paintStack(
      scene,
      scene.scale,
      { ...box, top: box.top + KEY_HEIGHT, height: box.height - KEY_HEIGHT },
      chart,
      high,
    );
    paintKey(scene, box, chart);
    probeChart(scene, box, chart, 'By category', (value) => formatAmount(value, unit));
  });
}

export class CounterStrips {
  #stacks: Strip[] = [];
  /** A counter has an entry from when it is asked for. */
  readonly #singles = new Map<number, Strip | undefined>();

  constructor(private readonly trace: Trace) {
    if (trace.info.counters > 0) trace.watch(this.#loadStacks());
  }

  for(view: View): Strip[] {
    const { counters } = this.trace.info;
    const shown = shownCounters(this.trace.info, view.counters).filter((id) => id < counters);
    const missing = shown.filter((id) => !this.#singles.has(id));
    if (missing.length > 0) this.trace.watch(this.#loadSingles(missing));
    return [...this.#stacks, ...shown.flatMap((id) => this.#singles.get(id) ?? [])];
  }

  async #loadSingles(counters: number[]): Promise<void> {
    for (const id of counters) this.#singles.set(id, undefined);
    for (const counter of await loadCounters(this.trace.connection, { counters }))
      this.#singles.set(counter.id, singleStrip(this.trace, counter));
  }

  async #loadStacks(): Promise<void> {
    const categorised = await loadCounters(this.trace.connection, { withCategory: true });
    const categories = [...new Set(categorised.map(({ category }) => category))].sort();
    const byUnit = groupBy(categorised, ({ unit }) => unit);
    this.#stacks = [...byUnit.values()].map((members) => categoryStrip(this.trace, members, categories));
  }
}
