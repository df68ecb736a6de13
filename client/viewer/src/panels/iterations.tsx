import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { IterationsRequest_Measure } from 'proto/analysis_pb';
import { counted, formatCount, formatDuration } from '../base/format';
import { upTo } from '../base/lists';
import { askReport, type Report } from '../data/report';
import { patternOf } from '../data/scope';
import type { Row } from '../net/table';
import type { Tip } from '../timeline/scene';
import { useReport } from '../ui/answer';
import { heatMapPainter } from '../ui/charts/heat_map';
import { AnswerView, Choice } from '../ui/controls';
import { DataTable } from '../ui/data_table';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useMapRows, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar } from '../ui/panel_bar';
import { Plot, type PlotPainter } from '../ui/plot';
import { TextField } from '../ui/text_field';
import { hasTracks, type Panel } from './panel';

const MOST_COLUMNS = 400;
const MEASURES = { busy_ns: 'Busy', length_ns: 'Length', exposed_ns: 'Exposed communication' };
const { BUSY, LENGTH, EXPOSED } = IterationsRequest_Measure;
const ASKED = { busy_ns: BUSY, length_ns: LENGTH, exposed_ns: EXPOSED };
const COLUMNS = {
  median_ns: { title: 'Median' },
  max_ns: { title: 'Longest' },
  busy_ns: { title: 'Mean busy' },
  exposed_ns: { title: 'Mean exposed' },
  busiest_process: { title: 'Busiest' },
  busiest_ns: { title: 'Its busy time' },
};

type Measure = keyof typeof MEASURES;

function tipOf(cell: Row): Tip {
  const place =
    cell.get('process') === null ? `track ${cell.text('track')}` : `process ${cell.text('process')}`;
  const times = { ...MEASURES, communication_ns: 'All communication' };
  return {
    title: `Iteration ${cell.text('iteration')}, ${place}`,
    facts: Object.entries(times).map(([column, name]) => [name, formatDuration(cell.bigint(column))]),
  };
}

/** For each column or row of the map, the least `value` among its cells. */
function labelsOf(cells: readonly Row[], place: string, value: string): string[] {
  const least: (number | undefined)[] = [];
  for (const cell of cells) {
    const [at, own] = [cell.number(place), cell.optional(value)];
    least[at] = own === undefined ? least[at] : Math.min(least[at] ?? own, own);
  }
  return upTo(least.length).map((at) => String(least[at] ?? ''));
}

function mapPainter(cells: readonly Row[], measure: Measure, jump: Excursion['jump']): PlotPainter {
  return heatMapPainter({
    across: { title: 'Iteration', labels: labelsOf(cells, 'column', 'iteration') },
    down: { title: 'Process', labels: labelsOf(cells, 'row', 'process') },
    cells,
    placeOf: (cell) => [cell.number('column'), cell.number('row')],
    valueOf: (cell) => cell.number(measure),
    hitOf: (cell) => ({
      tip: tipOf(cell),
      click: () => jump({ span: cell.span('from_ns', 'to_ns'), tracks: [cell.number('track')] }),
    }),
    format: formatDuration,
  });
}

function Steps(props: { report: Report; measure: Measure; jump: Excursion['jump'] }): JSX.Element {
  const { report, measure, jump } = props;
  const [current, setCurrent] = useState<Row>();
  const paint = useMemo(() => mapPainter(report.table('cells').rows, measure, jump), [report, measure]);
  const show = (row: Row): void => {
    setCurrent(row);
    jump({ span: row.span('from_ns', 'to_ns'), tracks: [row.number('busiest_track')] });
  };
  const table = report.table('iterations');
  const namesDiffer = table.rows[0]?.text('name') !== report.record.text('function');
  if (table.rows.length === 0)
    return (
      <p class="empty">No iteration begins in this time. Widen it, or name the function that repeats.</p>
    );
  return (
    <div class="columns">
      <div class="column ruled">
        <Plot label="Iterations by process" paint={paint} />
      </div>
      <div class="column">
        <DataTable
          table={table}
          columns={{ iteration: {}, ...(namesDiffer && { name: {} }), ...COLUMNS }}
          isCurrent={(row) => row === current}
          onClick={show}
        />
      </div>
    </div>
  );
}

function summaryOf(record: Row): string {
  const perRow = record.number('iterations_per_bin');
  const perCell = perRow * record.number('processes_per_bin');
  return [
    counted(record.bigint('count'), 'iteration'),
    perCell > 1 ? `; a cell is the worst of ${formatCount(perCell)}` : '',
    perRow > 1 ? `, and a row of the table the longest of ${formatCount(perRow)}` : '',
  ].join('');
}

function Iterations(): JSX.Element {
  const { scope, held, jump } = useExcursion();
  const [name, setName] = useState('');
  const [measure, setMeasure] = useState<Measure>('busy_ns');
  const { window, selection } = scope;
  const size = { columns: MOST_COLUMNS, rows: useMapRows() };
  const value = { window, selection, function: patternOf(name), ...size, measure: ASKED[measure] };
  const answer = useReport({ case: 'iterations', value });
  const record = answer.value?.record;
  const found = record?.get('function') ?? 'function that repeats';
  const { connection } = useWorkspace().trace;
  const unbinned = { ...value, columns: 0, withoutCells: true };
  const table = async () =>
    (await askReport(connection, { case: 'iterations', value: unbinned })).table('iterations');
  return (
    <div class="column">
      <PanelBar
        scope={scope}
        held={held}
        table={table}
        command="iterations"
        options={optionIf('function', name)}
      >
        <Choice label="Measure" options={MEASURES} value={measure} onChange={setMeasure} />
        <label class="group">
          <span class="note">Calls of</span>
          <TextField
            id="iteration"
            label="Function that repeats"
            placeholder={String(found)}
            value={name}
            onChange={setName}
          />
        </label>
        {record && <span>{summaryOf(record)}</span>}
      </PanelBar>
      <AnswerView answer={answer}>
        {(report) => <Steps report={report} measure={measure} jump={jump} />}
      </AnswerView>
    </div>
  );
}

export const iterationsPanel: Panel = {
  id: 'iterations',
  title: 'Iterations',
  isAvailable: hasTracks,
  Content: Iterations,
};
