import * as tables from 'generated/tables';
import type { ExportTraceReport } from 'generated/tables';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { ExportRequest_Format } from 'proto/experiments_pb';
import { counted, formatBytes } from '../base/format';
import type { Trace } from '../data/trace';
import { asError, type AskOptions, batchesIn, Interrupted } from '../net/connection';
import { LIMITS } from '../net/limits';
import { readReport } from '../net/table';
import type { Answer } from '../ui/answer';
import { AnswerView, ScopeNote } from '../ui/controls';
import { CopyCommand } from '../ui/copy';
import { useWorkspace } from '../ui/hooks';
import { fileNameOf, saveFile } from '../ui/save';
import { type Scope, useScope } from '../ui/scope';
import { hasTracks, type Panel } from './panel';
import { Warnings } from './trace';

const { CHROME, FOLDED, OTF2, STORE, REPLAY } = ExportRequest_Format;

/** A browser cannot save a folder. */
const FORMATS = [
  { format: CHROME, title: 'Chrome JSON', use: 'Perfetto', suffix: '.json', isFolder: false },
  { format: FOLDED, title: 'Folded stacks', use: 'flame graphs', suffix: '.folded', isFolder: false },
  { format: OTF2, title: 'OTF2', use: 'Vampir and other OTF2 tools', suffix: '.otf2', isFolder: true },
  { format: STORE, title: 'Store', use: 'rankscope, without the source', suffix: '.store', isFolder: true },
  { format: REPLAY, title: 'SimGrid replay', use: 'smpirun -replay', suffix: '.replay', isFolder: true },
] as const;

type Target = (typeof FORMATS)[number];

const outputOf = ({ info }: Trace, { suffix }: Target): string => fileNameOf(info, `-cut${suffix}`);

async function download(
  trace: Trace,
  target: Target,
  scope: Scope,
  options: AskOptions,
): Promise<ExportTraceReport> {
  const value = { format: target.format, window: scope.window, selection: scope.selection };
  const bodies = await trace.connection.bodies({ case: 'exportTrace', value }, options);
  const pieces = bodies.flatMap((body) => (body.case === 'file' ? [body.value.data.slice()] : []));
  saveFile(outputOf(trace, target), new Blob(pieces));
  return readReport(tables.exportTrace, batchesIn(bodies));
}

/** Unlike a question, a download starts only when asked. Leaving the panel cancels it. */
function useDownload(scope: Scope) {
  const { trace } = useWorkspace();
  const [answer, setAnswer] = useState<Answer<ExportTraceReport>>({ loading: false });
  const running = useRef<AbortController>();
  const cancel = (): void => running.current?.abort();
  useEffect(() => cancel, []);
  const start = (target: Target): void => {
    running.current = new AbortController();
    setAnswer({ loading: true });
    download(trace, target, scope, {
      signal: running.current.signal,
      onProgress: (progress) => setAnswer({ loading: true, progress }),
    }).then(
      (value) => setAnswer({ loading: false, value }),
      (error: unknown) =>
        setAnswer({
          loading: false,
          error: error instanceof Interrupted ? undefined : asError(error).message,
        }),
    );
  };
  return { answer, start, cancel };
}

function Outcome({ report }: { report: ExportTraceReport }): JSX.Element {
  const { record, warnings } = report;
  return (
    <div class="scrolls">
      <h2>
        Saved {formatBytes(record.bytes)}, with {counted(record.tracks, 'track')}
      </h2>
      <Warnings warnings={warnings.rows} />
    </div>
  );
}

function Export(): JSX.Element {
  const { trace } = useWorkspace();
  const scope = useScope();
  const { answer, start, cancel } = useDownload(scope);
  const optionsOf = (target: Target): string[] => [
    `--as=${ExportRequest_Format[target.format].toLowerCase()}`,
    `--output=${outputOf(trace, target)}`,
  ];
  return (
    <div class="columns">
      <section class="column scrolls">
        <ScopeNote scope={scope} />
        {FORMATS.map((target) => (
          <div class="group" role="group" aria-label={target.title}>
            <strong>{target.title}</strong>
            <span class="note">for {target.use}</span>
            <div class="group end">
              {!target.isFolder && (
                <button disabled={answer.loading} onClick={() => start(target)}>
                  Download
                </button>
              )}
              <CopyCommand command="export" scope={scope} options={optionsOf(target)} />
            </div>
          </div>
        ))}
      </section>
      <section class="column">
        {answer.loading || answer.value || answer.error ? (
          <AnswerView answer={answer}>{(report) => <Outcome report={report} />}</AnswerView>
        ) : (
          <p class="empty">
            An export holds this time of the tracks that pass the filter. Folders, and files above{' '}
            {formatBytes(LIMITS.answerBytes)}, need the command.
          </p>
        )}
        {answer.loading && (
          <div class="bar">
            <button onClick={cancel}>Cancel</button>
          </div>
        )}
      </section>
    </div>
  );
}

export const exportPanel: Panel = {
  id: 'export',
  title: 'Export',
  isAvailable: hasTracks,
  isInMenu: () => true,
  Content: Export,
};
