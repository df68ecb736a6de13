import type { JSX } from 'preact';
import { Selection_Order } from 'proto/scope_pb';
import { counted, formatDuration } from '../base/format';
import { addressOf } from '../state/address';
import { commandLine } from '../state/command';
import { FIRST_VIEW } from '../state/view';
import type { Workspace } from '../state/workspace';
import { copyText } from './copy';
import { useSelected, useWorkspace } from './hooks';
import { IconButton } from './icons';
import { ReportButton } from './report_button';
import { savePicture } from './save_picture';
import { SearchBox } from './search_box';

function copyLink({ app, view }: Workspace): void {
  copyText(
    app,
    new URL(`#${addressOf(view.value)}`, location.href).href,
    'Copied a link to this view. It holds no token.',
  );
}

function copyCommand({ app, trace, view, span }: Workspace): void {
  const { filter, coloring, depth, order, hidden } = view.value;
  const options = [
    ...(coloring === FIRST_VIEW.coloring ? [] : [`--color=${coloring}`]),
    `--depth=${depth ?? 'innermost'}`,
    ...(hidden.includes('messages') ? ['--arrows=0'] : []),
    ...(order === FIRST_VIEW.order
      ? []
      : [`--sort=${Selection_Order[order].toLowerCase().replace('_', '-')}`]),
  ];
  const line = commandLine('render', trace.info, { span, filter }, [...options, '-o', 'trace.png']);
  copyText(app, line, `Copied: ${line}`);
}

export function Header(): JSX.Element {
  const workspace = useWorkspace();
  const { app, trace, view } = workspace;
  const { name, format, tracks, warnings, sources } = trace.info;
  const legend = useSelected(app.preferences, (preferences) => preferences.legend);
  const switchTheme = (): void => app.preferences.update({ theme: app.theme.value.dark ? 'light' : 'dark' });
  return (
    <header class="bar">
      <img src="icon.svg" alt="rankscope" width={18} height={18} />
      <h1 title={sources.slice(0, 10).join('\n')}>{name}</h1>
      <span class="note">
        {format} · {counted(tracks, 'track')} · {formatDuration(trace.home.to - trace.home.from)}
      </span>
      {warnings.length > 0 && (
        <button class="warning" onClick={() => view.update({ panel: 'trace' })}>
          {counted(warnings.length, 'warning')}
        </button>
      )}
      <SearchBox />
      <IconButton icon="link" label="Copy a link to this view" onClick={() => copyLink(workspace)} />
      <IconButton
        icon="command"
        label="Copy the command that renders this view"
        onClick={() => copyCommand(workspace)}
      />
      <IconButton
        icon="image"
        label="Save as PNG"
        onClick={() => requestAnimationFrame(() => savePicture(workspace))}
      />
      <ReportButton />
      <IconButton
        icon="legend"
        label="Legend"
        pressed={legend}
        onClick={() => app.preferences.update({ legend: !legend })}
      />
      <IconButton icon="theme" label="Light or dark" onClick={switchTheme} />
      <IconButton icon="help" label="Keys and gestures (?)" onClick={() => app.showsHelp.set(true)} />
    </header>
  );
}
