// How long the calls of one function take.
import * as tables from 'generated/tables';
import type { HistogramBinsRow, HistogramReport } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { counted, formatCount, formatDuration } from '../base/format';
import { exactly, patternOf } from '../data/scope';
import { useReport, type WholeTable } from '../ui/answer';
import { type Bin, histogramPainter } from '../ui/charts/histogram';
import { AnswerView } from '../ui/controls';
import { CopyCommand, CopyCsv } from '../ui/copy';
import type { Excursion } from '../ui/excursion';
import { useView } from '../ui/hooks';
import { Plot } from '../ui/plot';

const BINS = 40;

interface Props {
  readonly name: string;
  readonly color: string | undefined;
  readonly excursion: Excursion;
}

function binOf(row: HistogramBinsRow, { name, excursion }: Props): Bin {
  const label = formatDuration(row.min_ns);
  const { track, begin_ns: from, end_ns: to } = row;
  const facts = [
    ['Calls', formatCount(row.calls)],
    ['Time', formatDuration(row.total_ns)],
  ] as const;
  const tip = { title: `${label} to ${formatDuration(row.max_ns)}`, facts };
  const click =
    track === undefined || from === undefined || to === undefined
      ? undefined
      : () => excursion.jump({ span: { from, to }, tracks: [track], function: name });
  return { label, count: row.calls, hit: { tip, click } };
}

function Histogram({
  report,
  whole,
  ...props
}: Props & { report: HistogramReport; whole: WholeTable }): JSX.Element {
  const { record } = report;
  const { name, color, excursion } = props;
  const table = report.bins;
  const paint = useMemo(() => {
    const bins = table.rows.map((row) => binOf(row, props));
    const across = record.logarithmic ? 'Length (logarithmic)' : 'Length';
    return histogramPainter(bins, { across, up: 'Calls', color });
  }, [report, color]);
  const ignoresUnder = useView('under') !== '';
  if (record.mean_ns === undefined) return <p class="empty">No call begins in this time.</p>;
  return (
    <>
      <Plot label="Calls by length" paint={paint} />
      <div class="bar spread">
        <span>
          {counted(record.calls, 'call')}, mean {formatDuration(record.mean_ns)}
        </span>
        {ignoresUnder && <span class="remark">“Under” does not apply here: these are all calls.</span>}
        <div class="group end">
          <CopyCsv table={whole} />
          <CopyCommand
            command="histogram"
            scope={excursion.scope}
            options={[`--function=${exactly(name)}`, `--bins=${BINS}`]}
          />
        </div>
      </div>
    </>
  );
}

export function Durations(props: Props): JSX.Element {
  const { window, selection } = props.excursion.scope;
  const value = { window, selection, function: patternOf(exactly(props.name)), bins: BINS };
  const answer = useReport(tables.histogram, { case: 'histogram', value });
  return (
    <AnswerView answer={answer}>
      {(report) => <Histogram report={report} whole={answer.whole((report) => report.bins)} {...props} />}
    </AnswerView>
  );
}
