import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { asError, Interrupted } from '../net/connection';
import type { Workspace } from '../state/workspace';
import { useWorkspace } from './hooks';
import { IconButton } from './icons';
import { fileNameOf, saveFile } from './save';
import { type Scope, useScope } from './scope';

/** Whoever serves this page runs `rankscope report`, so the file is the same as that command's. */
async function saveReport({ app, trace }: Workspace, scope: Scope, signal: AbortSignal): Promise<void> {
  const { window, selection, span, filter } = scope;
  app.notice.set({ text: 'Writing the report…' });
  try {
    const bodies = await trace.connection.bodies(
      { case: 'report', value: { window, selection } },
      { signal },
    );
    const pieces = bodies.flatMap((body) => (body.case === 'file' ? [body.value.data.slice()] : []));
    saveFile(fileNameOf(trace.info, '.html'), new Blob(pieces, { type: 'text/html' }));
    app.notice.set({
      text: `Saved a report of ${span || filter ? 'this part of the trace' : 'the whole trace'}.`,
    });
  } catch (error) {
    const text = `No report was saved${error instanceof Interrupted ? '.' : `: ${asError(error).message}`}`;
    app.notice.set({ text, isError: !signal.aborted });
  }
}

export function ReportButton(): JSX.Element | null {
  const workspace = useWorkspace();
  const scope = useScope();
  const [running, setRunning] = useState<AbortController>();
  useEffect(() => () => running?.abort(), [running]);
  // A preview has times and tracks of its own, which the report would misread.
  if (!workspace.trace.features.includes('report') || workspace.trace.info.preview) return null;
  const start = (): void => {
    const controller = new AbortController();
    setRunning(controller);
    void saveReport(workspace, scope, controller.signal).then(() => setRunning(undefined));
  };
  return running ? (
    <IconButton icon="report" label="Cancel the report" pressed onClick={() => running.abort()} />
  ) : (
    <IconButton icon="report" label="Save a report" onClick={start} />
  );
}
