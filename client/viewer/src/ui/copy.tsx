// The clipboard, and the buttons that fill it.
import type { JSX } from 'preact';
import type { Table } from '../net/table';
import type { App } from '../state/app';
import { commandLine, type CommandScope } from '../state/command';
import { csvOf } from './csv';
import { useWorkspace } from './hooks';

/** Outside localhost and HTTPS browsers have no clipboard API, but still copy a selection. */
async function writeClipboard(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  const area = document.body.appendChild(document.createElement('textarea'));
  area.value = text;
  area.select();
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  const isCopied = document.execCommand('copy');
  area.remove();
  if (!isCopied) throw new Error('refused');
}

export function copyText({ notice }: App, text: string, confirmation: string): void {
  writeClipboard(text).then(
    () => notice.set({ text: confirmation }),
    () => notice.set({ text: 'The browser did not allow copying.', isError: true }),
  );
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

export function CopyCsv({ table }: { table: Table | undefined }): JSX.Element {
  const { app } = useWorkspace();
  const copy = (): void => {
    if (table) copyText(app, csvOf(table.columns, table.rows), 'Copied the table as CSV.');
  };
  return (
    <button disabled={!table} onClick={copy}>
      Copy as CSV
    </button>
  );
}
