// The clipboard, and the buttons that fill it.
import type { JSX } from 'preact';
import { asError } from '../net/connection';
import type { App } from '../state/app';
import { commandLine, type CommandScope } from '../state/command';
import type { WholeTable } from './answer';
import { csvOf } from './csv';
import { useWorkspace } from './hooks';

/**
 * Browsers allow writing only during a click, so a text that is still on its way is handed over as a promise.
 * Outside localhost and HTTPS they have no clipboard API, but still copy a selection.
 */
async function writeClipboard(text: Promise<string>): Promise<void> {
  if (isSecureContext) {
    const blob = text.then((content) => new Blob([content], { type: 'text/plain' }));
    return navigator.clipboard.write([new ClipboardItem({ 'text/plain': blob })]);
  }
  const area = Object.assign(document.createElement('textarea'), { value: await text });
  document.body.appendChild(area).select();
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  const isCopied = document.execCommand('copy');
  area.remove();
  if (!isCopied) throw new Error('refused');
}

export function copyText({ notice }: App, text: string | Promise<string>, confirmation: string): void {
  const ready = Promise.resolve(text);
  void Promise.allSettled([ready, writeClipboard(ready)]).then(([made, written]) => {
    if (made.status === 'rejected')
      notice.set({ text: `Nothing was copied. ${asError(made.reason).message}`, isError: true });
    else if (written.status === 'rejected')
      notice.set({ text: 'The browser did not allow copying.', isError: true });
    else notice.set({ text: confirmation });
  });
}

/** A line to paste elsewhere. */
export function Copyable({ text }: { text: string }): JSX.Element {
  const { app } = useWorkspace();
  return (
    <div class="copyable">
      <code title={text}>{text}</code>
      <button onClick={() => copyText(app, text, `Copied: ${text}`)}>Copy</button>
    </div>
  );
}

/** Copies the `rankscope` line that gives the same answer. */
export function CopyCommand(props: {
  command: string;
  scope: CommandScope;
  options?: readonly string[];
}): JSX.Element {
  const { app, trace } = useWorkspace();
  const copy = (): void => {
    const line = commandLine(props.command, trace.info, props.scope, props.options);
    copyText(app, line, `Copied: ${line}`);
  };
  return <button onClick={copy}>Copy as command</button>;
}

export function CopyCsv({ table }: { table: WholeTable }): JSX.Element {
  const { app } = useWorkspace();
  const copy = (): void => {
    app.notice.set({ text: 'Copying…' });
    copyText(app, table().then(csvOf), 'Copied the table as CSV.');
  };
  return <button onClick={copy}>Copy as CSV</button>;
}
