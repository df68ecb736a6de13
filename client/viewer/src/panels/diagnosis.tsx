import * as tables from 'generated/tables';
import type { DiagnoseFindingsRow, DiagnoseRecord, DiagnoseReport } from 'generated/tables';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatDuration, formatShare } from '../base/format';
import { patternOf } from '../data/scope';
import type { Evidence } from '../state/navigation';
import { useReport } from '../ui/answer';
import { AnswerView, Meter } from '../ui/controls';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import { hasTracks, type Panel } from './panel';

const MOST_FINDINGS = 100n;

const FIGURES = [
  [
    'parallel_efficiency',
    'Parallel efficiency',
    'The share of the time that is useful: the other two, multiplied',
  ],
  ['load_balance', 'Load balance', 'The mean useful time of the processes, over the greatest'],
  ['communication_efficiency', 'Communication efficiency', 'The greatest useful time, over the elapsed time'],
] as const;

function evidenceOf(finding: DiagnoseFindingsRow): Evidence {
  const tracks = [finding.track, finding.example_track];
  return {
    span: { from: finding.example_from_ns, to: finding.example_to_ns },
    tracks: [...new Set(tracks)].filter((track) => track !== undefined),
    function: finding.function,
  };
}

/** The server puts the names of functions between backticks. */
const withNames = (sentence: string) =>
  sentence.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part));

function Findings({ report, jump }: { report: DiagnoseReport; jump: Excursion['jump'] }): JSX.Element {
  const [current, setCurrent] = useState<DiagnoseFindingsRow>();
  const { rows } = report.findings;
  if (rows.length === 0) return <p class="empty">Nothing stands out: no process holds the others up.</p>;
  const show = (finding: DiagnoseFindingsRow): void => {
    setCurrent(finding);
    jump(evidenceOf(finding));
  };
  return (
    <ol class="findings">
      {rows.map((finding) => (
        <li aria-current={finding === current}>
          <button title="Show the stretch where this is clearest" onClick={() => show(finding)}>
            <strong>{formatDuration(finding.lost_ns)} lost</strong>
            <span class="kind">{finding.kind.replaceAll('_', ' ')}</span>
            <span class="note">{formatShare(finding.share)} of all time</span>
            <span class="sentence">{withNames(finding.text)}</span>
          </button>
        </li>
      ))}
    </ol>
  );
}

function Notes({ report }: { report: DiagnoseReport }): JSX.Element {
  const { view } = useWorkspace();
  return (
    <ul class="warnings">
      {report.notes.rows.map((note) => (
        <li>{note.text}</li>
      ))}
      {!report.record.waits_trusted && (
        <li>
          <button class="link" onClick={() => view.update({ panel: 'clocks' })}>
            See what is wrong with the clocks
          </button>
        </li>
      )}
    </ul>
  );
}

function Efficiency({ record }: { record: DiagnoseRecord }): JSX.Element {
  return (
    <section class="column scrolls narrow">
      <h2>Efficiency (POP)</h2>
      {FIGURES.map(([column, name, meaning]) => {
        const share = record[column];
        return (
          <p class="group" title={meaning}>
            {name}
            <strong class="end" data-column={column}>
              {share === undefined ? '–' : formatShare(share)}
            </strong>
            <Meter share={share ?? 0} />
          </p>
        );
      })}
    </section>
  );
}

function Diagnosis(): JSX.Element {
  const { scope, held, jump } = useExcursion();
  const under = useView('under');
  const { window, selection } = scope;
  const value = { window, selection, under: patternOf(under), limit: MOST_FINDINGS };
  const answer = useReport(tables.diagnose, { case: 'diagnose', value });
  const table = answer.whole((report) => report.findings);
  return (
    <div class="column">
      <PanelBar scope={scope} held={held} table={table} command="diagnose" options={optionIf('under', under)}>
        <UnderField />
      </PanelBar>
      <AnswerView answer={answer}>
        {(report) => (
          <div class="columns ruled">
            <section class="column scrolls">
              <Notes report={report} />
              <Findings report={report} jump={jump} />
            </section>
            <Efficiency record={report.record} />
          </div>
        )}
      </AnswerView>
    </div>
  );
}

export const diagnosisPanel: Panel = {
  id: 'diagnose',
  title: 'Diagnosis',
  isAvailable: hasTracks,
  Content: Diagnosis,
};
