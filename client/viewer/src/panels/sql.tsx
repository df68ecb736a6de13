import * as tables from 'generated/tables';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { formatDuration } from '../base/format';
import { between, type Span } from '../base/time';
import { type AskOptions, batchesIn } from '../net/connection';
import { type Column, readUndeclared, type Table, type UndeclaredRow as Row } from '../net/table';
import type { Evidence } from '../state/navigation';
import { useAnswer, useTable, wholeTable } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { type ColumnStyle, DataTable } from '../ui/data_table';
import { useExcursion } from '../ui/excursion';
import { useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar } from '../ui/panel_bar';
import { useSetting } from '../ui/settings';
import type { Panel } from './panel';

const MOST_ROWS = 10_000n;

interface Statements {
  readonly statement: string;
  readonly eachProcess: string;
}

const EXAMPLES: Readonly<Record<string, readonly [statement: string, eachProcess?: string]>> = {
  'Longest calls that wait': [
    `SELECT track, function, parent, begin_ns, end_ns, duration_ns FROM slots
WHERE function IN (SELECT function FROM functions WHERE category IN ('communication', 'synchronisation'))
ORDER BY duration_ns DESC LIMIT 100`,
  ],
  'Who calls what': [
    `SELECT parent, function, count(*) AS calls, sum(duration_ns) AS total_ns FROM slots
GROUP BY parent, function ORDER BY total_ns DESC`,
  ],
  'Slowest messages': [
    `SELECT from_track, to_track, bytes, send_ns, receive_ns, receive_ns - send_ns AS duration_ns
FROM messages ORDER BY duration_ns DESC LIMIT 100`,
  ],
  'Who enters collectives late': [
    `SELECT process, count(*) AS collectives, avg(member_begin_ns - begin_ns) AS late_ns
FROM members GROUP BY process ORDER BY late_ns DESC`,
  ],
  'GPU time by operator and shapes': [
    `SELECT operator, operator_attributes ->> 'Input Dims' AS shapes, sum(duration_ns) AS gpu_ns
FROM launches GROUP BY operator, shapes ORDER BY gpu_ns DESC`,
  ],
  'Imbalance, on all ranks': [
    `SELECT function, avg(total_ns) AS mean_ns, max(total_ns) AS most_ns, process FROM parts
GROUP BY function ORDER BY most_ns - mean_ns DESC`,
    'SELECT function, sum(duration_ns) AS total_ns FROM slots GROUP BY function',
  ],
};

/** The columns that may hold a row's time, the most exact first. */
const SPAN_COLUMNS = [
  ['member_begin_ns', 'member_end_ns'],
  ['begin_ns', 'end_ns'],
  ['send_ns', 'receive_ns'],
  ['time_ns', 'time_ns'],
] as const;

function spanIn(row: Row): Span | undefined {
  for (const [first, second] of SPAN_COLUMNS) {
    const [one, other] = [row[first], row[second]];
    if (typeof one === 'bigint' && typeof other === 'bigint') return between(one, other);
  }
  const { begin_ns: begin, duration_ns: length } = row;
  return typeof begin === 'bigint' && typeof length === 'bigint' ? between(begin, begin + length) : undefined;
}

/** Undefined if the row says neither where nor when. A statement may compute any number, so not each is a track. */
function evidenceIn(row: Row, trackCount: number): Evidence | undefined {
  const idsIn = (...columns: string[]): number[] =>
    columns.flatMap((name) => (typeof row[name] === 'bigint' && row[name] >= 0n ? [Number(row[name])] : []));
  const tracks = idsIn('track', 'from_track', 'to_track', 'launch_track').filter((id) => id < trackCount);
  const [span, [process]] = [spanIn(row), idsIn('process')];
  return (span ?? tracks[0] ?? process) === undefined ? undefined : { span, tracks, process };
}

/** A column's kind is that of its integers, so real numbers need a form of their own. */
function styleOf({ name }: Column): ColumnStyle<Row> {
  const formatReal = (value: number): string =>
    name.endsWith('_ns') && Number.isFinite(value)
      ? formatDuration(BigInt(Math.round(value)))
      : String(Number(value.toPrecision(6)));
  return { render: (row) => (typeof row[name] === 'number' ? formatReal(row[name]) : undefined) };
}

function Result(props: Statements & { onStop: () => void }): JSX.Element {
  const { connection, info } = useWorkspace().trace;
  const { scope, held, jump } = useExcursion();
  const { statement, eachProcess } = props;
  const value = { statement, eachProcess, window: scope.window, selection: scope.selection };
  const load = async (limit?: bigint, options?: AskOptions): Promise<Table<Row>> =>
    readUndeclared(
      batchesIn(await connection.bodies({ case: 'sql', value: { ...value, limit } }, options)),
      limit,
    );
  const answer = useAnswer(value, (options) => load(MOST_ROWS, options));
  const show = (row: Row): void => {
    const evidence = evidenceIn(row, info.tracks);
    if (evidence) jump(evidence);
  };
  return (
    <div class="column wide">
      <PanelBar
        scope={scope}
        held={held}
        table={wholeTable(answer, answer.value, load)}
        command="sql"
        options={[...optionIf('each-process', eachProcess), statement]}
      >
        <button disabled={!answer.loading} onClick={props.onStop}>
          Stop
        </button>
      </PanelBar>
      <AnswerView answer={answer}>
        {(table) => (
          <DataTable
            table={table}
            columns={Object.fromEntries(table.columns.map((column) => [column.name, styleOf(column)]))}
            onClick={table.rows.some((row) => evidenceIn(row, info.tracks)) ? show : undefined}
            empty="No rows."
          />
        )}
      </AnswerView>
    </div>
  );
}

function Schema(): JSX.Element {
  const rows = useTable(tables.sqlSchema, { case: 'sql', value: { schema: true } }).value?.rows ?? [];
  const columnsOf = (name: string) => rows.filter(({ table }) => table === name).map(({ column }) => column);
  return (
    <dl class="facts">
      {[...new Set(rows.map(({ table }) => table))].flatMap((table) => [
        <dt>{table}</dt>,
        <dd>{columnsOf(table).join(', ')}</dd>,
      ])}
    </dl>
  );
}

function Sql(): JSX.Element {
  const [statement, setStatement] = useSetting('statement');
  const [eachProcess, setEachProcess] = useSetting('each');
  const [draft, setDraft] = useState<Statements>({ statement, eachProcess });
  const [isStopped, setStopped] = useState(false);
  useEffect(() => setDraft({ statement, eachProcess }), [statement, eachProcess]);
  const run = (statements: Statements): void => {
    setDraft(statements);
    setEachProcess(statements.eachProcess.trim());
    setStatement(statements.statement.trim());
    setStopped(false);
  };
  const editor = (part: keyof Statements, label: string, placeholder: string, rows: number) => (
    <textarea
      aria-label={label}
      placeholder={placeholder}
      rows={rows}
      spellcheck={false}
      value={draft[part]}
      onInput={({ currentTarget }) => setDraft({ ...draft, [part]: currentTarget.value })}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey))
          run({ ...draft, [part]: event.currentTarget.value });
        if (event.key === 'Escape') event.currentTarget.blur();
      }}
    />
  );
  return (
    <div class="columns">
      <div class="column scrolls">
        <div class="group">
          <button title="Ctrl+Enter" disabled={!draft.statement.trim()} onClick={() => run(draft)}>
            Run
          </button>
          <select
            aria-label="Examples"
            value=""
            onChange={({ currentTarget }) => {
              const [main = '', first = ''] = EXAMPLES[currentTarget.value] ?? [];
              run({ statement: main, eachProcess: first });
            }}
          >
            <option value="" hidden>
              Examples
            </option>
            {Object.keys(EXAMPLES).map((title) => (
              <option key={title}>{title}</option>
            ))}
          </select>
        </div>
        {editor('statement', 'Statement', 'SELECT * FROM slots LIMIT 100', 5)}
        {editor(
          'eachProcess',
          'For each process',
          'First, for each process; its rows are the table parts',
          1,
        )}
        <Schema />
      </div>
      {statement && !isStopped ? (
        <Result statement={statement} eachProcess={eachProcess} onStop={() => setStopped(true)} />
      ) : (
        <div class="column wide">
          <p class="empty">
            {isStopped
              ? 'Stopped.'
              : 'Write a statement, or choose an example. A row with a track and times leads to the timeline.'}
          </p>
        </div>
      )}
    </div>
  );
}

export const sqlPanel: Panel = { id: 'sql', title: 'SQL', isInMenu: () => true, Content: Sql };
