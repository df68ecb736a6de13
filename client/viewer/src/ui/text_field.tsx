import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

const TYPING_PAUSE_MS = 150;

export interface TextFieldProps {
  readonly id: string;
  readonly label: string;
  readonly placeholder: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly onEnter?: (event: KeyboardEvent) => void;
}

/** Passes its text on when typing pauses. Escape empties it and gives the keys back to the timeline. */
export function TextField({ value, onChange, onEnter, label, ...props }: TextFieldProps): JSX.Element {
  const [draft, setDraft] = useState<string>();
  const timer = useRef<ReturnType<typeof setTimeout>>();
  const commit = (text: string): void => {
    clearTimeout(timer.current);
    setDraft(undefined);
    if (text !== value) onChange(text);
  };
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <input
      {...props}
      type="text"
      aria-label={label}
      autocomplete="off"
      spellcheck={false}
      value={draft ?? value}
      onInput={({ currentTarget: { value: text } }) => {
        setDraft(text);
        clearTimeout(timer.current);
        timer.current = setTimeout(commit, TYPING_PAUSE_MS, text);
      }}
      onBlur={({ currentTarget }) => draft !== undefined && commit(currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key === 'Enter') {
          commit(event.currentTarget.value);
          onEnter?.(event);
        } else if (event.key === 'Escape') {
          event.stopPropagation();
          commit((event.currentTarget.value = ''));
          event.currentTarget.blur();
        }
      }}
    />
  );
}
