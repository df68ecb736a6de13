import type { JSX, TargetedPointerEvent } from 'preact';
import { clamp } from '../base/geometry';
import { PANELS } from '../panels';
import type { Panel } from '../panels/panel';
import { FIRST_VIEW } from '../state/view';
import { useSelected, useView, useWorkspace } from './hooks';
import { IconButton } from './icons';
import { PanelContext } from './settings';

function MoreMenu({ panels }: { panels: readonly Panel[] }): JSX.Element {
  const { view } = useWorkspace();
  const choose = (menu: HTMLSelectElement): void => {
    view.update({ panel: menu.value });
    menu.value = '';
  };
  // The menu always reads "More", so by itself it would step from its first entry each time.
  const step = (event: KeyboardEvent): void => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (by === undefined || event.altKey) return;
    event.preventDefault();
    const next = panels[panels.findIndex(({ id }) => id === view.value.panel) + by];
    if (next) view.update({ panel: next.id });
  };
  return (
    <select
      aria-label="More panels"
      value=""
      onChange={({ currentTarget }) => choose(currentTarget)}
      onKeyDown={step}
    >
      <option value="" hidden>
        More
      </option>
      {panels.map(({ id, title }) => (
        <option key={id} value={id}>
          {title}
        </option>
      ))}
    </select>
  );
}

/** For a trace without calls, which has nothing to diagnose. */
function firstOf(panels: readonly Panel[]): Panel | undefined {
  const withId = (id: string): Panel | undefined => panels.find((panel) => panel.id === id);
  return withId('counters') ?? withId('matrix') ?? withId('trace');
}

/** The tabs and the open panel, below the timeline. */
export function Dock(): JSX.Element {
  const { app, trace, view } = useWorkspace();
  const share = useSelected(app.preferences, ({ panelShare }) => panelShare);
  const id = useView('panel');
  const isAvailable = (panel: Panel): boolean => panel.isAvailable?.(trace) ?? true;
  // What a trace has may become known only as answers arrive.
  useSelected(trace.arrivals, () =>
    PANELS.map((panel) => [isAvailable(panel), panel.isInMenu?.(trace)]).join(),
  );
  const panels = PANELS.filter(isAvailable);
  const inMenu = panels.filter((panel) => panel.isInMenu?.(trace));
  const open =
    panels.find((panel) => panel.id === id) ?? (id === FIRST_VIEW.panel ? firstOf(panels) : undefined);
  const tabs = [
    ...panels.filter((panel) => !inMenu.includes(panel)),
    ...inMenu.filter((panel) => panel === open),
  ];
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
        {tabs.map((panel) => (
          <button
            key={panel.id}
            role="tab"
            aria-selected={panel === open}
            onClick={() => view.update({ panel: panel.id })}
          >
            {panel.title}
          </button>
        ))}
        <MoreMenu panels={inMenu} />
        <IconButton
          icon={open ? 'down' : 'up'}
          label={open ? 'Hide the panel' : 'Show the panel'}
          onClick={() => view.update({ panel: open ? 'none' : FIRST_VIEW.panel })}
        />
      </div>
      {open && (
        <div class="panel" role="tabpanel">
          <PanelContext.Provider value={open.id}>
            <open.Content />
          </PanelContext.Provider>
        </div>
      )}
    </section>
  );
}
