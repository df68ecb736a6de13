import * as tables from 'generated/tables';
import type { DiagnoseFindingsRow, DiagnoseRecord, DiagnoseReport } from 'generated/tables';
import type { JSX } from 'preact';
import { DiagnoseRequest_Breakdown } from 'proto/analysis_pb';
import { briefName, formatDuration, formatShare } from '../base/format';
import { patternOf } from '../data/scope';
import { type AskOptions, type Connection, type Query, unlimited } from '../net/connection';
import { only, type Table, uncut } from '../net/table';
import type { Evidence } from '../state/navigation';
import { useAnswer, wholeTable } from '../ui/answer';
import { AnswerView, Choice, Meter } from '../ui/controls';
import { type Excursion, useExcursion } from '../ui/excursion';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import { useChoice, useCurrentRow } from '../ui/settings';
import { Account, Breakdown, type BreakdownRow } from './account';
import { hasTracks, type Panel } from './panel';

const MOST_FINDINGS = 100n;

const FORMS = { findings: 'Findings', process: 'By process', thread: 'By thread', iteration: 'By iteration' };
const { NONE, PROCESS, THREAD, ITERATION } = DiagnoseRequest_Breakdown;
const ASKED = { findings: NONE, process: PROCESS, thread: THREAD, iteration: ITERATION };
const BREAKDOWNS = { process: 'byProcess', thread: 'byThread', iteration: 'byIteration' } as const;
const ALWAYS = ['record', 'findings', 'notes', 'account'] as const;

type Form = keyof typeof FORMS;
type Report = Pick<DiagnoseReport, (typeof ALWAYS)[number]> & {
  readonly breakdown?: { by: keyof typeof BREAKDOWNS; table: Table<BreakdownRow> };
};

/** Each is the product of those that are indented below it. The last four are only of runs with threads. */
const FIGURES = [
  ['parallel_efficiency', 0, 'Parallel efficiency', 'The share of the time that is useful'],
  ['load_balance', 1, 'Load balance', 'The mean useful time of the processes, over the greatest'],
  ['communication_efficiency', 1, 'Communication', 'The greatest useful time, over the elapsed time'],
  ['serialisation_efficiency', 2, 'Serialisation', 'The same, if the network took no time'],
  ['transfer_efficiency', 2, 'Transfer', 'The time if the network took none, over the elapsed time'],
  [
    'process_efficiency',
    0,
    'Process efficiency',
    'The share of the time that processes work or wait for their own threads',
  ],
  [
    'thread_efficiency',
    0,
    'Thread efficiency',
    'The useful share of that. The two multiply to the parallel efficiency',
  ],
  [
    'thread_load_balance',
    1,
    'Load balance',
    "The mean useful time of the threads, over that of each process's busiest",
  ],
  ['thread_synchronisation_efficiency', 1, 'Synchronisation', 'The useful share of the busiest threads'],
] as const;

function evidenceOf(finding: DiagnoseFindingsRow): Evidence {
  const tracks = [finding.track, finding.example_track];
  return {
    span: { from: finding.example_from_ns, to: finding.example_to_ns },
    tracks: [...new Set(tracks)].filter((track) => track !== undefined),
    function: finding.function,
  };
}

const kindName = (kind: string): string =>
  kind
    .replaceAll('_', ' ')
    .replace(/\bgpu\b/, 'GPU')
    .replace(/^io$/, 'I/O')
    .replace('startup', 'start-up');

/** The server puts the names of functions between backticks. */
const withNames = (sentence: string) =>
  sentence
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <code title={part}>{briefName(part)}</code> : part));

function Findings({ report, jump }: { report: Report; jump: Excursion['jump'] }): JSX.Element {
  const { isCurrent, setCurrent } = useCurrentRow('finding', (row: DiagnoseFindingsRow) => [
    row.kind,
    row.track,
    row.example_from_ns,
  ]);
  const { rows } = report.findings;
  if (rows.length === 0)
    return <p class="empty">No finding: no cause costs more than a few per cent of the time.</p>;
  const show = (finding: DiagnoseFindingsRow): void => {
    setCurrent(finding);
    jump(evidenceOf(finding));
  };
  return (
    <ol class="findings">
      {rows.map((finding) => (
        <li aria-current={isCurrent(finding)}>
          <button title="Show the stretch where this is clearest" onClick={() => show(finding)}>
            <span class="cost">
              <span class="kind">{kindName(finding.kind)}</span>
              <span>{formatDuration(finding.lost_ns)} lost</span>
              <span class="note">{formatShare(finding.share)} of all time</span>
            </span>
            <span>
              <span class="sentence">{withNames(finding.text)}</span>
              <span class="advice note">{withNames(finding.advice)}</span>
            </span>
            <span class="go">Show it ›</span>
          </button>
        </li>
      ))}
    </ol>
  );
}

function Notes({ report }: { report: Report }): JSX.Element {
  const { view } = useWorkspace();
  return (
    <ul class="warnings">
      {report.notes.rows.map((note) => (
        <li>{withNames(note.text)}</li>
      ))}
      {(!report.record.waits_trusted || report.record.clock_correction_ns > 0n) && (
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
    <section class="column scrolls narrow figures">
      <h2>Efficiency (POP)</h2>
      {FIGURES.map(([column, depth, name, meaning]) => {
        const share = record[column];
        return (
          share !== undefined && (
            <p class="group" title={meaning} style={{ '--depth': depth }}>
              {name}
              <strong class="end" data-column={column}>
                {formatShare(share)}
              </strong>
              <Meter share={share} />
            </p>
          )
        );
      })}
    </section>
  );
}

async function load(connection: Connection, query: Query, by: Form, options?: AskOptions): Promise<Report> {
  if (by === 'findings') return connection.report(only(tables.diagnose, ...ALWAYS), query, options);
  const report = await connection.report(only(tables.diagnose, ...ALWAYS, BREAKDOWNS[by]), query, options);
  return { ...report, breakdown: { by, table: uncut<BreakdownRow>(report[BREAKDOWNS[by]]) } };
}

const tableOf = (report: Report): Table => report.breakdown?.table ?? report.findings;

function Diagnosis(): JSX.Element {
  const { connection } = useWorkspace().trace;
  const { scope, held, jump } = useExcursion();
  const under = useView('under');
  const [form, setForm] = useChoice('form', FORMS);
  const { window, selection } = scope;
  const value = { window, selection, under: patternOf(under), by: ASKED[form], limit: MOST_FINDINGS };
  const query = { case: 'diagnose', value } as const;
  const answer = useAnswer(query, (options) => load(connection, query, form, options));
  const table = wholeTable(answer, answer.value && tableOf(answer.value), async () =>
    tableOf(await load(connection, unlimited(query), form)),
  );
  const options = [...optionIf('under', under), ...optionIf('by', form === 'findings' ? '' : form)];
  return (
    <div class="column">
      <PanelBar scope={scope} held={held} table={table} command="diagnose" options={options}>
        <Choice label="Form" options={FORMS} value={form} onChange={setForm} />
        <UnderField />
      </PanelBar>
      <AnswerView answer={answer}>
        {(report) => (
          <div class="columns ruled diagnosis">
            <div class="column">
              <Account account={report.account} />
              {report.breakdown ? (
                <Breakdown key={report.breakdown.by} {...report.breakdown} jump={jump} />
              ) : (
                <section class="column scrolls verdict">
                  <Findings report={report} jump={jump} />
                  <Notes report={report} />
                </section>
              )}
            </div>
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
