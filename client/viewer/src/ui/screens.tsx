// What is shown when there is no timeline to show, or something is the matter with it.
import type { ComponentChildren, JSX, TargetedSubmitEvent } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Info, Progress } from 'proto/rankscope_pb';
import { formatDuration, sentence } from '../base/format';
import { tokensIn } from '../net/pasted_token';
import type { Session, Status, TokenFault } from '../net/session';
import { Warnings } from '../panels/trace';
import type { App } from '../state/app';
import { showEverything } from '../state/navigation';
import { useObserved, useSelected, useWorkspace } from './hooks';

const NOTICE_MS = 4000;

function Screen({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <main class="screen">
      <img src="icon.svg" alt="rankscope" width={40} height={40} />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

function Stage({ progress: { stage, fraction } }: { progress: Progress }): JSX.Element {
  return (
    <label class="group">
      <span class="stage">{stage}</span>
      <progress value={fraction} />
      {Math.floor(fraction * 100)} %
    </label>
  );
}

const TOKEN_FAULTS: Record<TokenFault, { title: string; cause: string }> = {
  missing: { title: 'This server needs its token', cause: '' },
  wrong: { title: 'Wrong token', cause: 'A server makes a new token each time it starts. ' },
  outdated: {
    title: 'The server has been started again',
    cause: 'It has a new token. This tab returns to its view as soon as any tab of this browser has that. ',
  },
};

function TokenScreen({ session, fault }: { session: Session; fault: TokenFault }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), []);
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    session.offer(tokensIn(field.current?.value ?? ''));
    event.currentTarget.reset();
    field.current?.focus();
  };
  const { title, cause } = TOKEN_FAULTS[fault];
  return (
    <Screen title={title}>
      <p>
        {cause}Paste the address that the server printed, or the <code>token</code> from its connection file.
      </p>
      <form class="group" onSubmit={submit}>
        <input ref={field} type="password" aria-label="Token" autocomplete="off" required />
        <button>Connect</button>
      </form>
    </Screen>
  );
}

export function StatusScreen({ session, status }: { session: Session; status: Status }): JSX.Element {
  switch (status.kind) {
    case 'denied':
      return <TokenScreen session={session} fault={status.fault} />;
    case 'opening':
      return (
        <Screen title="Opening the trace">
          <Stage progress={status.progress} />
          <p>The result is cached, so the next time is quick.</p>
        </Screen>
      );
    case 'lost':
      return (
        <Screen title="No connection">
          <p>{sentence(status.reason)} Check that it is running, and your ssh tunnel too. Trying again…</p>
        </Screen>
      );
    case 'failed':
      return (
        <Screen title="The trace cannot be shown">
          <p class="error">{sentence(status.reason)}</p>
          <button onClick={() => location.reload()}>Try again</button>
        </Screen>
      );
    default:
      return <Screen title="Connecting…" />;
  }
}

export function EmptyScreen({ info }: { info: Info }): JSX.Element {
  return (
    <Screen title="This trace is empty">
      <p>
        {info.name} was read as {info.format}, but holds no events. Check that the program ran with tracing
        on.
      </p>
      <Warnings warnings={info.warnings} />
    </Screen>
  );
}

/** Over a timeline that is still being imported, or has lost its server. */
export function StatusBanner({ status, info }: { status: Status; info: Info }): JSX.Element | null {
  if (status.kind === 'ready') return null;
  return (
    <div
      class={status.kind === 'lost' ? 'banner lost' : 'banner'}
      role="status"
      aria-busy={status.kind !== 'lost'}
    >
      {status.kind === 'lost'
        ? `Connection lost. ${sentence(status.reason)} Check your tunnel, or run the same command again. This tab keeps its view and needs no reloading.`
        : info.preview
          ? 'This provisional picture shows only the beginning, or a few of the processes. Numbers wait until the import ends.'
          : 'Until the index is built, the picture is approximate and numbers wait.'}
      {status.kind === 'opening' && <Stage progress={status.progress} />}
    </div>
  );
}

/** Until the user moves: the panels are about the time on screen, which they may take for the whole trace. */
export function GrownBanner(): JSX.Element | null {
  const workspace = useWorkspace();
  const { app, view, trace } = workspace;
  const span = useSelected(view, ({ span }) => span);
  if (span !== useObserved(app.previewSpan) || !span) return null;
  const [shown, whole] = [span, trace.home].map(({ from, to }) => formatDuration(to - from));
  return (
    <div class="banner" role="status">
      The import is complete. The picture and the panels still cover only {shown} of the trace's {whole}.
      <button onClick={() => showEverything(workspace)}>Show the whole trace</button>
    </div>
  );
}

export function NoticeToast({ app }: { app: App }): JSX.Element | null {
  const notice = useObserved(app.notice);
  useEffect(() => {
    const timer = setTimeout(() => app.notice.set(undefined), notice?.isError ? 3 * NOTICE_MS : NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  if (!notice) return null;
  return (
    <div class={notice.isError ? 'toast lost' : 'toast'} role={notice.isError ? 'alert' : 'status'}>
      {notice.isError ? sentence(notice.text) : notice.text}
    </div>
  );
}
