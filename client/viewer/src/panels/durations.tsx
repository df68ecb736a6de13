// How long the calls of one function take.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { counted, formatCount, formatDuration } from '../base/format';
import type { Report } from '../data/report';
import { exactly, patternOf } from '../data/scope';
import type { Row } from '../net/table';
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

function binOf(row: Row, { name, excursion }: Props): Bin {
  const label = formatDuration(row.bigint('min_ns'));
  const track = row.optional('track');
  const facts = [
    ['Calls', formatCount(row.bigint('calls'))],
    ['Time', formatDuration(row.bigint('total_ns'))],
  ] as const;
  const tip = { title: `${label} to ${formatDuration(row.bigint('max_ns'))}`, facts };
  const click =
    track === undefined
      ? undefined
      : () => excursion.jump({ span: row.span(), tracks: [track], function: name });
  return { label, count: row.number('calls'), hit: { tip, click } };
}

function Histogram({ report, whole, ...props }: Props & { report: Report; whole: WholeTable }): JSX.Element {
  const { record } = report;
  const { name, color, excursion } = props;
  const table = report.table('bins');
  const paint = useMemo(() => {
    const bins = table.rows.map((row) => binOf(row, props));
    const across = record.get('logarithmic') ? 'Length (logarithmic)' : 'Length';
    return histogramPainter(bins, { across, up: 'Calls', color });
  }, [report, color]);
  const ignoresUnder = useView('under') !== '';
  if (record.bigint('calls') === 0n) return <p class="empty">No call begins in this time.</p>;
  return (
    <>
      <Plot label="Calls by length" paint={paint} />
      <div class="bar spread">
        <span>
          {counted(record.bigint('calls'), 'call')}
          {ignoresUnder && ' under any function'}, mean {formatDuration(record.bigint('mean_ns'))}
        </span>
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
  const answer = useReport({ case: 'histogram', value });
  return (
    <AnswerView answer={answer}>
      {(report) => <Histogram report={report} whole={answer.whole('bins')} {...props} />}
    </AnswerView>
  );
}
