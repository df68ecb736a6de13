import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { counted, formatDuration } from '../base/format';
import type { Report } from '../data/report';
import type { Row } from '../net/table';
import { jumpTo } from '../state/navigation';
import type { Painter } from '../timeline/scene';
import { useReport } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { DataTable } from '../ui/data_table';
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
function linePainter(pieces: readonly Row[]): Painter {
  return (scene) => {
    const { canvas, scale, theme } = scene;
    const line = new Path2D();
    let isJoined = false;
    for (const piece of pieces) {
      const extent = scene.extentOf(piece.number('track'));
      if (extent) {
        const y = extent.top + Math.max(extent.height / 2, extent.height - LINE_INSET);
        line[isJoined ? 'lineTo' : 'moveTo'](scale.nearXOf(piece.bigint('from_ns')), y);
        line.lineTo(scale.nearXOf(piece.bigint('to_ns')), y);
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

function PathProfile({ report }: { report: Report }): JSX.Element {
  const workspace = useWorkspace();
  useOverlay(useMemo(() => linePainter(report.table('line').rows), [report]));
  const onPath = { title: 'On the path', whole: report.record.number('length_ns') };
  const columns = {
    function: { render: (row: Row) => <FunctionName row={row} /> },
    path_ns: onPath,
    mean_ns: { title: 'Mean of the processes' },
    imbalance_ns: { title: 'Above the mean' },
  };
  const empty = 'Nothing ran in this time.';
  return (
    <div class="columns">
      <div class="column">
        <DataTable table={report.table('functions')} columns={columns} empty={empty} {...useHighlighting()} />
      </div>
      <div class="column narrow">
        <DataTable
          table={report.table('processes')}
          columns={{ process: {}, path_ns: onPath }}
          empty=""
          onClick={(row) => jumpTo(workspace, { process: row.optional('process') })}
        />
      </div>
    </div>
  );
}

function summaryOf(record: Row): string {
  const length = formatDuration(record.bigint('length_ns'));
  const detail = record.get('line_exact') ? '' : '; zoom in to see each';
  return `${length} long, with ${counted(record.bigint('hops'), 'hop')} between tracks${detail}`;
}

function CriticalPath(): JSX.Element {
  const scope = useScope();
  const value = { window: scope.window, selection: scope.selection, columns: MOST_PIECES, limit: MOST_ROWS };
  const answer = useReport({ case: 'criticalPath', value });
  return (
    <div class="column">
      <PanelBar scope={scope} table={answer.whole('functions')} command="critical-path">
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
