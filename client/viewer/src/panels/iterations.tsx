import * as tables from 'generated/tables';
import type {
  IterationsCellsRow,
  IterationsIterationsRow,
  IterationsRecord,
  IterationsReport,
} from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { IterationsRequest_Measure } from 'proto/analysis_pb';
import { counted, formatCount, formatDuration } from '../base/format';
import { upTo } from '../base/lists';
import { patternOf } from '../data/scope';
import type { Tip } from '../timeline/scene';
import { useReport } from '../ui/answer';
import { heatMapPainter } from '../ui/charts/heat_map';
import { AnswerView, Choice } from '../ui/controls';
import { type Columns, DataTable } from '../ui/data_table';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useMapRows, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar } from '../ui/panel_bar';
import { Plot, type PlotPainter } from '../ui/plot';
import { useChoice, useCurrentRow, useSetting } from '../ui/settings';
import { TextField } from '../ui/text_field';
import { hasTracks, type Panel } from './panel';

const MOST_COLUMNS = 400;
const MEASURES = { busy_ns: 'Busy', length_ns: 'Length', exposed_ns: 'Exposed communication' };
const { BUSY, LENGTH, EXPOSED } = IterationsRequest_Measure;
const ASKED = { busy_ns: BUSY, length_ns: LENGTH, exposed_ns: EXPOSED };
const COLUMNS: Columns<IterationsIterationsRow> = {
  median_ns: { title: 'Median' },
  max_ns: { title: 'Longest' },
  busy_ns: { title: 'Mean busy' },
  exposed_ns: { title: 'Mean exposed' },
  busiest_process: { title: 'Busiest' },
  busiest_ns: { title: 'Its busy time' },
};

type Measure = keyof typeof MEASURES;

function tipOf(cell: IterationsCellsRow): Tip {
  const place = cell.process === undefined ? `track ${cell.track}` : `process ${cell.process}`;
  const times = (Object.keys(MEASURES) as Measure[]).map(
    (measure) => [MEASURES[measure], cell[measure]] as const,
  );
  return {
    title: `Iteration ${cell.iteration}, ${place}`,
    facts: [...times, ['All communication', cell.communication_ns] as const].map(([name, time]) => [
      name,
      formatDuration(time),
    ]),
  };
}

/** For each column or row of the map, the least `value` among its cells. */
function labelsOf(
  cells: readonly IterationsCellsRow[],
  place: 'column' | 'row',
  value: 'iteration' | 'process',
): string[] {
  const least: (number | undefined)[] = [];
  for (const cell of cells) {
    const [at, own] = [cell[place], cell[value]];
    least[at] = own === undefined ? least[at] : Math.min(least[at] ?? own, own);
  }
  return upTo(least.length).map((at) => String(least[at] ?? ''));
}

function mapPainter(
  cells: readonly IterationsCellsRow[],
  measure: Measure,
  jump: Excursion['jump'],
): PlotPainter {
  return heatMapPainter({
    across: { title: 'Iteration', labels: labelsOf(cells, 'column', 'iteration') },
    down: { title: 'Process', labels: labelsOf(cells, 'row', 'process') },
    cells,
    placeOf: (cell) => [cell.column, cell.row],
    valueOf: (cell) => Number(cell[measure]),
    hitOf: (cell) => ({
      tip: tipOf(cell),
      click: () => jump({ span: { from: cell.from_ns, to: cell.to_ns }, tracks: [cell.track] }),
    }),
    format: formatDuration,
  });
}

function Steps(props: { report: IterationsReport; measure: Measure; jump: Excursion['jump'] }): JSX.Element {
  const { report, measure, jump } = props;
  const { isCurrent, setCurrent } = useCurrentRow('row', (row: IterationsIterationsRow) => [row.from_ns]);
  const paint = useMemo(() => mapPainter(report.cells.rows, measure, jump), [report, measure]);
  const show = (row: IterationsIterationsRow): void => {
    setCurrent(row);
    jump({ span: { from: row.from_ns, to: row.to_ns }, tracks: [row.busiest_track] });
  };
  const table = report.iterations;
  const namesDiffer = table.rows[0]?.name !== report.record.function;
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
          isCurrent={isCurrent}
          onClick={show}
        />
      </div>
    </div>
  );
}

function summaryOf(record: IterationsRecord): string {
  const perRow = record.iterations_per_bin;
  const perCell = perRow * record.processes_per_bin;
  return [
    counted(record.count, 'iteration'),
    perCell > 1 ? `; a cell is the worst of ${formatCount(perCell)}` : '',
    perRow > 1 ? `, and a row of the table the longest of ${formatCount(perRow)}` : '',
  ].join('');
}

function Iterations(): JSX.Element {
  const { scope, held, jump } = useExcursion();
  const [name, setName] = useSetting('function');
  const [measure, setMeasure] = useChoice('measure', MEASURES);
  const { window, selection } = scope;
  const size = { columns: MOST_COLUMNS, rows: useMapRows() };
  const value = { window, selection, function: patternOf(name), ...size, measure: ASKED[measure] };
  const answer = useReport(tables.iterations, { case: 'iterations', value });
  const record = answer.value?.record;
  const found = record?.function ?? 'function that repeats';
  const { connection } = useWorkspace().trace;
  const unbinned = { ...value, columns: 0, withoutCells: true };
  const table = async () =>
    (await connection.report(tables.iterations, { case: 'iterations', value: unbinned })).iterations;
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
            placeholder={found}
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
