// The keyboard in a table of which only some rows are in the page. Tab reaches one row, and the arrows the others.
import type { RefObject, TargetedKeyboardEvent } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { clamp } from '../base/geometry';

interface Rows {
  readonly count: number;
  /** That of the heading too. */
  readonly rowHeight: number;
  /** The rows that are in the page. */
  readonly first: number;
  readonly shown: number;
}

/** Does what the pointer would. Returns whether the key has a meaning. */
function press(row: HTMLElement, { key, shiftKey }: KeyboardEvent): boolean {
  if (key === 'Enter' || key === ' ') {
    if (shiftKey) row.dispatchEvent(new MouseEvent('dblclick'));
    else row.click();
    return true;
  }
  if ((key !== 'ArrowLeft' && key !== 'ArrowRight') || shiftKey || !row.querySelector('.twisty'))
    return false;
  row.querySelector<HTMLElement>(`.twisty[aria-expanded=${key === 'ArrowLeft'}]`)?.click();
  return true;
}

/** Returns what gives each row its properties. `onScroll` must put the rows at that position in the page. */
export function useRowFocus(box: RefObject<HTMLElement>, rows: Rows, onScroll: (top: number) => void) {
  const { count, rowHeight, first, shown } = rows;
  const [current, setCurrent] = useState(0);
  const wanted = useRef<number>();
  const focusWanted = (): void => {
    const row = box.current?.querySelector<HTMLElement>(`[data-row="${wanted.current ?? ''}"]`);
    row?.focus({ preventScroll: true });
    if (row) wanted.current = undefined;
  };
  useLayoutEffect(focusWanted);

  const move = (from: number, key: string): boolean => {
    const element = box.current;
    if (!element) return false;
    // The heading covers one row.
    const room = element.clientHeight - rowHeight;
    const page = Math.max(Math.floor(room / rowHeight) - 1, 1);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -count, End: count }[key];
    if (step === undefined) return false;
    const to = (wanted.current = clamp(from + step, 0, count - 1));
    element.scrollTop = clamp(element.scrollTop, (to + 1) * rowHeight - room + 2, to * rowHeight);
    onScroll(element.scrollTop);
    focusWanted();
    return true;
  };
  const stop = clamp(current, first, first + shown - 1);
  return (index: number) => ({
    'data-row': index,
    tabIndex: index === stop ? 0 : -1,
    onFocus: () => setCurrent(index),
    onKeyDown(event: TargetedKeyboardEvent<HTMLElement>) {
      const { key, target, currentTarget, ctrlKey, metaKey, altKey } = event;
      if (ctrlKey || metaKey || altKey) return;
      if (move(index, key) || (target === currentTarget && press(currentTarget, event)))
        event.preventDefault();
    },
  });
}
