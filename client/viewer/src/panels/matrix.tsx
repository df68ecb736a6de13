import * as tables from 'generated/tables';
import type { MatrixCellsRow, MatrixRecord, MatrixReport, MatrixSizesRow } from 'generated/tables';
import type { JSX } from 'preact';
import { useCallback, useMemo } from 'preact/hooks';
import { Column_Kind } from 'proto/table_pb';
import { counted, formatBytes, formatCount, formatDuration, formatRate } from '../base/format';
import { patternOf } from '../data/scope';
import { extended, type Table } from '../net/table';
import { rearrange } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import type { Tip } from '../timeline/scene';
import { useReport } from '../ui/answer';
import { heatMapPainter } from '../ui/charts/heat_map';
import { type Bin, histogramPainter } from '../ui/charts/histogram';
import { AnswerView, Choice } from '../ui/controls';
import { type Columns, DataTable, sorted, type Sorting } from '../ui/data_table';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useMapRows, useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import { Plot } from '../ui/plot';
import { useChoice } from '../ui/settings';
import { hasTracks, type Panel } from './panel';

const MEASURES = {
  bytes: 'Bytes',
  messages: 'Messages',
  wait_ns: 'Waiting',
  transfer_ns: 'Transfer',
  bytes_per_s: 'Rate',
};
const FORMATS = {
  bytes: formatBytes,
  messages: formatCount,
  wait_ns: formatDuration,
  transfer_ns: formatDuration,
  bytes_per_s: formatRate,
};
const ENDS = ['from_bin', 'to_bin'] as const;

type Measure = keyof typeof MEASURES;

/** The processes at one end of a cell, as a filter reads them: "5" or "8-15". */
function processesAt(report: MatrixReport, cell: MatrixCellsRow, end: (typeof ENDS)[number]): string {
  const bin = report.axis.rows[cell[end]];
  return [...new Set([bin?.first_process, bin?.last_process])].join('-');
}

/** Where a cell stands for ranges of processes, its row says where they end. */
function pairsOf(report: MatrixReport): Table {
  const { record, cells, axis } = report;
  if (record.processes_per_bin <= 1) return cells;
  const kinds = { from_last_process: Column_Kind.INTEGER, to_last_process: Column_Kind.INTEGER };
  return extended(cells, kinds, (cell) => ({
    from_last_process: axis.rows[cell.from_bin]?.last_process,
    to_last_process: axis.rows[cell.to_bin]?.last_process,
  }));
}

function tipOf(report: MatrixReport, cell: MatrixCellsRow): Tip {
  return {
    title: `From process ${ENDS.map((end) => processesAt(report, cell, end)).join(' to ')}`,
    facts: [
      ['Messages', formatCount(cell.messages)],
      ['Bytes', formatBytes(cell.bytes)],
      ['Waiting', formatDuration(cell.wait_ns)],
      ['for the sender', formatDuration(cell.late_sender_ns)],
      ['for the receiver', formatDuration(cell.late_receiver_ns)],
      ['Transfer', cell.transfer_ns === undefined ? '' : formatDuration(cell.transfer_ns)],
      ['Rate', cell.bytes_per_s === undefined ? '' : formatRate(cell.bytes_per_s)],
    ],
  };
}

/** Shows the two processes. A cell that stands for more becomes the filter, which opens it up. */
function showCell(
  workspace: Workspace,
  report: MatrixReport,
  cell: MatrixCellsRow,
  jump: Excursion['jump'],
): void {
  const { trace } = workspace;
  if (report.record.processes_per_bin > 1) {
    const ranges = new Set(ENDS.map((end) => processesAt(report, cell, end)));
    rearrange(workspace, { filter: [...ranges].join(',') });
    return;
  }
  const processes = new Set([cell.from_process, cell.to_process]);
  const found = Promise.all([...processes].map((process) => trace.tracks.firstOf(process)));
  trace.watch(found.then((tracks) => jump({ tracks: tracks.flat() })));
}

function sizeBin(row: MatrixSizesRow): Bin {
  const [least, most] = [formatBytes(row.min_bytes), formatBytes(row.max_bytes + 1n)];
  const facts = [
    ['Messages', formatCount(row.messages)],
    ['Bytes', formatBytes(row.bytes)],
  ] as const;
  const tip = { title: `${least} to under ${most}`, facts };
  return { label: least, count: row.messages, hit: { tip } };
}

function Traffic(props: { report: MatrixReport; measure: Measure; jump: Excursion['jump'] }): JSX.Element {
  const { report, measure } = props;
  const workspace = useWorkspace();
  const cells = report.cells;
  const leastIsHot = measure === 'bytes_per_s';
  const show = (cell: MatrixCellsRow): void => showCell(workspace, report, cell, props.jump);
  const paintMap = useMemo(() => {
    const labels = report.axis.rows.map((bin) => `${bin.first_process}`);
    return heatMapPainter({
      across: { title: 'Receiver', labels },
      down: { title: 'Sender', labels },
      cells: cells.rows.filter((cell) => cell[measure] !== undefined),
      placeOf: (cell) => [cell.to_bin, cell.from_bin],
      valueOf: (cell) => Number(cell[measure]),
      hitOf: (cell) => ({ tip: tipOf(report, cell), click: () => show(cell) }),
      format: FORMATS[measure],
      startsAtZero: true,
      leastIsHot,
    });
  }, [report, measure]);
  const paintSizes = useMemo(
    () => histogramPainter(report.sizes.rows.map(sizeBin), { across: 'Size', up: 'Messages' }),
    [report],
  );
  const arrange = useCallback(
    (rows: readonly MatrixCellsRow[], sorting: Sorting = { column: measure, descending: !leastIsHot }) =>
      sorted(rows, sorting),
    [measure],
  );
  const columns: Columns<MatrixCellsRow> = {
    from_process: { title: 'From', render: (cell) => processesAt(report, cell, 'from_bin') },
    to_process: { title: 'To', render: (cell) => processesAt(report, cell, 'to_bin') },
    messages: {},
    bytes: {},
    wait_ns: { title: 'Waiting' },
    transfer_ns: {},
    bytes_per_s: { title: 'Rate' },
  };
  if (cells.rows.length === 0)
    return <p class="empty">No message between these processes is sent in this time.</p>;
  return (
    <div class="columns">
      <div class="column ruled">
        {cells.rows.some((cell) => cell[measure] !== undefined) ? (
          <Plot label="Senders by receivers" paint={paintMap} />
        ) : (
          <p class="empty">The trace does not tell this of any of these messages.</p>
        )}
      </div>
      <div class="column wide">
        <DataTable table={cells} columns={columns} arrange={arrange} onClick={show} />
      </div>
      <div class="column ruled">
        <Plot label="Messages by size" paint={paintSizes} />
      </div>
    </div>
  );
}

function summaryOf(record: MatrixRecord): string {
  const perBin = record.processes_per_bin;
  const total = `${counted(record.messages, 'message')}, ${formatBytes(record.bytes)}`;
  return perBin > 1 ? `${total}; ${formatCount(perBin)} processes a cell` : total;
}

function Matrix(): JSX.Element {
  const { scope, jump } = useExcursion();
  const under = useView('under');
  const bins = useMapRows();
  const [measure, setMeasure] = useChoice('measure', MEASURES);
  const value = { window: scope.window, selection: scope.selection, under: patternOf(under), bins };
  const answer = useReport(tables.matrix, { case: 'matrix', value });
  const { connection } = useWorkspace().trace;
  const table = async () =>
    pairsOf(await connection.report(tables.matrix, { case: 'matrix', value: { ...value, bins: 0 } }));
  return (
    <div class="column">
      <PanelBar scope={scope} table={table} command="matrix" options={optionIf('under', under)}>
        <Choice label="Measure" options={MEASURES} value={measure} onChange={setMeasure} />
        <UnderField />
        {answer.value && <span>{summaryOf(answer.value.record)}</span>}
      </PanelBar>
      <AnswerView answer={answer}>
        {(report) => <Traffic report={report} measure={measure} jump={jump} />}
      </AnswerView>
    </div>
  );
}

export const matrixPanel: Panel = {
  id: 'matrix',
  title: 'Matrix',
  isAvailable: ({ info }) => info.messages > 0n,
  isInMenu: (trace) => !hasTracks(trace),
  Content: Matrix,
};
