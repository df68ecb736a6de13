// What the user has chosen inside a panel. It is part of the view, so it outlives the panel and is in the address.
import { createContext } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { withSetting } from '../state/view';
import { useSelected, useWorkspace } from './hooks';

/** The id of the panel that a component is part of. */
export const PanelContext = createContext('');

/** Like `useState` for a text, which is empty at first. `name` need only be unique within the panel. */
export function useSetting(name: string): [string, (text: string) => void] {
  const { view } = useWorkspace();
  const key = `${useContext(PanelContext)}.${name}`;
  return [
    useSelected(view, ({ settings }) => settings[key] ?? ''),
    (text) => view.update({ settings: withSetting(view.value.settings, key, text) }),
  ];
}

/** One of the keys of `options`, and at first the first. */
export function useChoice<T extends string>(
  name: string,
  options: Readonly<Record<T, unknown>>,
): [T, (option: T) => void] {
  const [text, setText] = useSetting(name);
  const keys = Object.keys(options) as [T, ...T[]];
  return [keys.find((key) => key === text) ?? keys[0], (option) => setText(option === keys[0] ? '' : option)];
}

/** The row that was clicked last. `identify` gives what tells a row from the others, also in a later answer. */
export function useCurrentRow<Row>(
  name: string,
  identify: (row: Row) => readonly (string | number | bigint | undefined)[],
): { isCurrent: (row: Row) => boolean; setCurrent: (row: Row) => void } {
  const [current, setText] = useSetting(name);
  const keyOf = (row: Row): string => identify(row).join('_') || '_';
  return { isCurrent: (row) => keyOf(row) === current, setCurrent: (row) => setText(keyOf(row)) };
}

/** The order of a table with these columns. The name of the first tells it from the panel's other tables. */
export function useSorting(columns: readonly string[]) {
  const [text, setText] = useSetting(`sort_${columns[0] ?? ''}`);
  const column = text.replace(/^-/, '');
  const isKnown = columns.includes(column);
  const sorting = useMemo(
    () => (isKnown ? { column, descending: text !== column } : undefined),
    [text, isKnown],
  );
  const sort = (by: NonNullable<typeof sorting>): void => setText(`${by.descending ? '-' : ''}${by.column}`);
  return [sorting, sort] as const;
}
