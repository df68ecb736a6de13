import * as tables from 'generated/tables';
import type {
  CriticalPathFunctionsRow,
  CriticalPathLineRow,
  CriticalPathRecord,
  CriticalPathReport,
} from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { counted, formatDuration } from '../base/format';
import { jumpTo } from '../state/navigation';
import type { Painter } from '../timeline/scene';
import { useReport } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { type Columns, DataTable } from '../ui/data_table';
import { useOverlay, useWorkspace } from '../ui/hooks';
import { PanelBar } from '../ui/panel_bar';
import { useScope } from '../ui/scope';
import { FunctionName, useHighlighting } from './function_name';
import { hasTracks, type Panel } from './panel';

const MOST_PIECES = 600;
const MOST_ROWS = 20_000n;
/** From the bottom of a tall row, which leaves its labels readable. */
const LINE_INSET = 4;

/** The line has a gap where its track is not in the list. */
function linePainter(pieces: readonly CriticalPathLineRow[]): Painter {
  return (scene) => {
    const { canvas, scale, theme } = scene;
    const line = new Path2D();
    let isJoined = false;
    for (const piece of pieces) {
      const extent = scene.extentOf(piece.track);
      if (extent) {
        const y = extent.top + Math.max(extent.height / 2, extent.height - LINE_INSET);
        line[isJoined ? 'lineTo' : 'moveTo'](scale.nearXOf(piece.from_ns), y);
        line.lineTo(scale.nearXOf(piece.to_ns), y);
      }
      isJoined = extent !== undefined;
    }
    canvas.save();
    canvas.lineJoin = 'round';
    [canvas.strokeStyle, canvas.lineWidth] = [theme.surface, 5];
    canvas.stroke(line);
    [canvas.strokeStyle, canvas.lineWidth] = [theme.text, 2];
    canvas.stroke(line);
    canvas.restore();
  };
}

function PathProfile({ report }: { report: CriticalPathReport }): JSX.Element {
  const workspace = useWorkspace();
  useOverlay(useMemo(() => linePainter(report.line.rows), [report]));
  const onPath = { title: 'On the path', whole: Number(report.record.length_ns) };
  const columns: Columns<CriticalPathFunctionsRow> = {
    function: { render: (row) => <FunctionName row={row} /> },
    path_ns: onPath,
    mean_ns: { title: 'Mean of the processes' },
    imbalance_ns: { title: 'Above the mean' },
  };
  const empty = 'Nothing ran in this time.';
  return (
    <div class="columns">
      <div class="column">
        <DataTable table={report.functions} columns={columns} empty={empty} {...useHighlighting()} />
      </div>
      <div class="column narrow">
        <DataTable
          table={report.processes}
          columns={{ process: {}, path_ns: onPath }}
          empty=""
          onClick={(row) => jumpTo(workspace, { process: row.process })}
        />
      </div>
    </div>
  );
}

function summaryOf(record: CriticalPathRecord): string {
  const length = formatDuration(record.length_ns);
  const detail = record.line_exact ? '' : '; zoom in to see each';
  return `${length} long, with ${counted(record.hops, 'hop')} between tracks${detail}`;
}

function CriticalPath(): JSX.Element {
  const scope = useScope();
  const value = { window: scope.window, selection: scope.selection, columns: MOST_PIECES, limit: MOST_ROWS };
  const answer = useReport(tables.criticalPath, { case: 'criticalPath', value });
  return (
    <div class="column">
      <PanelBar scope={scope} table={answer.whole((report) => report.functions)} command="critical-path">
        {answer.value && <span>{summaryOf(answer.value.record)}</span>}
      </PanelBar>
      <AnswerView answer={answer}>{(report) => <PathProfile report={report} />}</AnswerView>
    </div>
  );
}

export const criticalPathPanel: Panel = {
  id: 'critical-path',
  title: 'Critical path',
  isAvailable: hasTracks,
  Content: CriticalPath,
};
