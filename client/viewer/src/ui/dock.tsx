import type { JSX, TargetedPointerEvent } from 'preact';
import { clamp } from '../base/geometry';
import { PANELS } from '../panels';
import { FIRST_VIEW } from '../state/view';
import { useSelected, useView, useWorkspace } from './hooks';
import { IconButton } from './icons';

/** The tabs and the open panel, below the timeline. */
export function Dock(): JSX.Element {
  const { app, trace, view } = useWorkspace();
  const share = useSelected(app.preferences, ({ panelShare }) => panelShare);
  const id = useView('panel');
  const panels = PANELS.filter((panel) => panel.isAvailable?.(trace) ?? true);
  const open = panels.find((panel) => panel.id === id) ?? (id === FIRST_VIEW.panel ? panels[0] : undefined);
  const resize = ({ currentTarget, pointerId, clientY }: TargetedPointerEvent<HTMLElement>): void => {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    app.preferences.update({ panelShare: clamp(1 - clientY / innerHeight, 0.12, 0.8) });
  };
  return (
    <section class="dock" style={{ height: open ? `${share * 100}vh` : '' }}>
      {open && (
        <div
          class="splitter"
          onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
          onPointerMove={resize}
        />
      )}
      <div class="tabs" role="tablist">
        {panels.map((panel) => (
          <button
            key={panel.id}
            role="tab"
            aria-selected={panel === open}
            onClick={() => view.update({ panel: panel.id })}
          >
            {panel.title}
          </button>
        ))}
        <IconButton
          icon={open ? 'down' : 'up'}
          label={open ? 'Hide the panel' : 'Show the panel'}
          onClick={() => view.update({ panel: open ? 'none' : FIRST_VIEW.panel })}
        />
      </div>
      {open && (
        <div class="panel" role="tabpanel">
          <open.Content />
        </div>
      )}
    </section>
  );
}
