import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from './icons';

const SECTIONS: Readonly<Record<string, readonly (readonly [keys: string, effect: string])[]>> = {
  Move: [
    ['W, S', 'Zoom in and out at the pointer'],
    ['A, D', 'Pan left and right'],
    ['Ctrl+wheel, pinch', 'Zoom at the pointer'],
    ['Shift+wheel, Shift+drag', 'Pan'],
    ['Wheel, ↑, ↓', 'Scroll the tracks'],
    ['Shift+↑, Shift+↓', 'Scroll the pinned tracks'],
    ['+, -, Alt+wheel', 'Taller and shorter rows'],
    ['F', 'Fit the selection, or everything'],
    ['0', 'Show everything'],
  ],
  Select: [
    ['Drag', 'Profile a range of time'],
    ['R', 'Select the clicked call, or the time on screen'],
    ['Shift+←, Shift+→', 'Move the end of the range; with Ctrl, its begin'],
    ['Click', 'Details of a call or message'],
    ['Double click', 'Zoom to it'],
    ['Click a label', 'Expand a track, or fold a group'],
    ['Drag over labels', 'Zoom to those tracks'],
    ['M', 'Mark and name the selection'],
    ['Esc', 'Clear selection and search'],
  ],
  Search: [
    ['/', 'Search for text, =whole name or /regex/'],
    ['Enter, Shift+Enter', 'Next and previous match'],
    ['L, Ctrl+Enter', 'Longest match'],
  ],
  Tables: [
    ['↑, ↓, Home, End', 'Go to another row'],
    ['Enter, Space', 'Click the row; with Shift, double click it'],
    ['←, →', 'Close and open a row of a tree'],
  ],
  Colour: [
    ['C', 'By function, category or waiting'],
    ['[, ]', 'Shallower and deeper calls'],
  ],
};

export function Help({ onClose }: { onClose: () => void }): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => ref.current?.showModal(), []);
  // Closing it, unlike removing it, gives the focus back.
  const close = (): void => ref.current?.close();
  return (
    <dialog
      class="help"
      ref={ref}
      onClose={onClose}
      onClick={({ target }) => target === ref.current && close()}
    >
      <header class="bar">
        <h1>Keys and gestures</h1>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <div class="sections">
        {Object.entries(SECTIONS).map(([title, entries]) => (
          <section key={title}>
            <h2>{title}</h2>
            <dl class="facts">
              {entries.flatMap(([keys, effect]) => [
                <dt>
                  {keys.split(', ').map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>,
                <dd>{effect}</dd>,
              ])}
            </dl>
          </section>
        ))}
      </div>
    </dialog>
  );
}
