import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo } from 'preact/hooks';
import { Interrupted } from '../net/connection';
import type { Opened } from '../net/session';
import type { App } from '../state/app';
import { findSought } from '../state/picked';
import type { Picked } from '../state/view';
import { Workspace } from '../state/workspace';
import { Dock } from './dock';
import { Header } from './header';
import { Help } from './help';
import { useObserved, useSelected, WorkspaceContext } from './hooks';
import { Legend } from './legend';
import { EmptyScreen, GrownBanner, NoticeToast, StatusBanner, StatusScreen } from './screens';
import { TimelineView } from './timeline_view';
import { Toolbar } from './toolbar';

/** Replaces what a link names as clicked by what the server finds, or by nothing. */
function useSought({ trace, view }: Workspace): void {
  const picked = useSelected(view, ({ picked }) => (picked?.kind === 'sought' ? picked : undefined));
  useLayoutEffect(() => {
    if (!picked) return;
    const replace = (found?: Picked): void => {
      if (view.value.picked === picked) view.update({ picked: found });
    };
    trace.watch(
      findSought(trace, picked).then(replace, (error: unknown) => {
        if (!(error instanceof Interrupted)) replace();
        throw error;
      }),
    );
  }, [trace, picked]);
}

function Viewer({ app, opened }: { app: App; opened: Opened }): JSX.Element {
  const workspace = useMemo(() => new Workspace(app, opened), [opened]);
  const legend = useSelected(app.preferences, (preferences) => preferences.legend);
  const status = useObserved(app.session.status);
  useEffect(() => {
    document.title = `${opened.info.name} – rankscope`;
    return workspace.search.follow();
  }, [workspace]);
  useSought(workspace);
  const hasTracks = opened.info.tracks > 0;
  if (workspace.trace.isEmpty) return <EmptyScreen info={opened.info} />;
  return (
    <WorkspaceContext.Provider value={workspace}>
      <Header />
      {hasTracks && <Toolbar />}
      <StatusBanner status={status} info={opened.info} />
      {status.kind === 'ready' && <GrownBanner />}
      <main class="picture">
        <TimelineView />
        {hasTracks && legend && <Legend />}
      </main>
      <Dock />
    </WorkspaceContext.Provider>
  );
}

export function Shell({ app }: { app: App }): JSX.Element {
  const { session, showsHelp } = app;
  const opened = useObserved(session.opened);
  const status = useObserved(session.status);
  const canShow = opened && status.kind !== 'denied' && status.kind !== 'failed';
  return (
    <>
      {canShow ? <Viewer app={app} opened={opened} /> : <StatusScreen session={session} status={status} />}
      {useObserved(showsHelp) && <Help onClose={() => showsHelp.set(false)} />}
      <NoticeToast app={app} />
    </>
  );
}
