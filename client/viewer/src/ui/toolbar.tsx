import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Selection_Order } from 'proto/scope_pb';
import { toggled } from '../base/lists';
import { rearrange, setDepth, showAll, zoomRows } from '../state/navigation';
import { linksIn } from '../state/view';
import { Choice } from './controls';
import { useSelected, useView, useWorkspace } from './hooks';
import { TextField } from './text_field';

const ORDERS = [
  [Selection_Order.NATURAL, 'By rank'],
  [Selection_Order.HOST, 'By node'],
  [Selection_Order.MOST_WAITING, 'Most waiting first'],
  [Selection_Order.LEAST_WAITING, 'Least waiting first'],
  [Selection_Order.NAME, 'By name'],
] as const;

/** An error is stale once the filter has changed. It may arrive late, so this waits for the new one's answer too. */
function useForgetErrorsOf(filter: string): void {
  const workspace = useWorkspace();
  const { notice } = workspace.app;
  const isAccepted = useSelected(workspace.trace.arrivals, () => workspace.list.count !== undefined);
  const first = useRef<string | undefined>(filter);
  useLayoutEffect(() => {
    if (filter === first.current) return;
    first.current = undefined;
    if (notice.value?.isError) notice.set(undefined);
  }, [filter, isAccepted]);
}

function TrackControls(): JSX.Element {
  const workspace = useWorkspace();
  const [order, filter] = [useView('order'), useView('filter')];
  useForgetErrorsOf(filter);
  return (
    <div class="group">
      <TextField
        id="filter"
        label="Filter tracks"
        placeholder="Filter tracks: name or 0-7,12"
        value={filter}
        onChange={(text) => rearrange(workspace, { filter: text })}
      />
      <select
        aria-label="Order of tracks"
        value={order}
        onChange={({ currentTarget }) => {
          rearrange(workspace, { order: ORDERS[currentTarget.selectedIndex]?.[0] ?? order });
        }}
      >
        {ORDERS.map(([value, name]) => (
          <option value={value}>{name}</option>
        ))}
      </select>
    </div>
  );
}

function DepthSlider(): JSX.Element {
  const workspace = useWorkspace();
  const depth = useView('depth');
  const { maxDepth } = workspace.trace.info;
  return (
    <label class="group" title="The call depth that rows show ([ and ])">
      <span class="note">Depth</span>
      <input
        type="range"
        min={0}
        max={maxDepth}
        value={depth ?? maxDepth}
        onInput={({ currentTarget }) => setDepth(workspace, currentTarget.valueAsNumber)}
      />
      <output class="depth">{depth ?? 'innermost'}</output>
    </label>
  );
}

function LinkSwitches(): JSX.Element {
  const { view, trace } = useWorkspace();
  const hidden = useView('hidden');
  return (
    <div class="group">
      {linksIn(trace.info).map((link) => (
        <label key={link} class="switch">
          <input
            type="checkbox"
            checked={!hidden.includes(link)}
            onChange={() => view.update({ hidden: toggled(hidden, link) })}
          />
          {link}
        </label>
      ))}
    </div>
  );
}

export function Toolbar(): JSX.Element {
  const workspace = useWorkspace();
  return (
    <nav class="bar toolbar">
      <TrackControls />
      <div class="group">
        <span class="note">Colour</span>
        <Choice
          label="Colour by"
          options={{ function: 'Function', category: 'Category', waiting: 'Waiting' }}
          value={useView('coloring')}
          onChange={(coloring) => workspace.view.update({ coloring })}
        />
      </div>
      {workspace.trace.info.maxDepth > 1 && <DepthSlider />}
      <LinkSwitches />
      <div class="group end">
        <span class="note">Rows</span>
        <div class="choice">
          <button title="Shorter rows (-)" onClick={() => zoomRows(workspace, 1 / 1.5)}>
            −
          </button>
          <button title="Taller rows (+)" onClick={() => zoomRows(workspace, 1.5)}>
            +
          </button>
        </div>
        <button title="All tracks and all time (0)" onClick={() => showAll(workspace)}>
          Show all
        </button>
      </div>
    </nav>
  );
}
