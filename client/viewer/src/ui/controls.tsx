import type { ComponentChildren, JSX } from 'preact';
import { cssColor, type Rgb } from '../base/color';
import { type Fact, formatDuration, formatExact } from '../base/format';
import type { Answer } from './answer';
import type { Scope } from './scope';

/** Buttons of which one is on. */
export function Choice<T extends string>(props: {
  label: string;
  options: Readonly<Record<T, string>>;
  value: T;
  onChange: (value: T) => void;
}): JSX.Element {
  return (
    <div class="choice" role="group" aria-label={props.label}>
      {(Object.keys(props.options) as T[]).map((option) => (
        <button key={option} aria-pressed={option === props.value} onClick={() => props.onChange(option)}>
          {props.options[option]}
        </button>
      ))}
    </div>
  );
}

export function Swatch({ color }: { color: Rgb }): JSX.Element {
  return <span class="swatch" style={{ background: cssColor(color) }} />;
}

export function Meter({ share }: { share: number }): JSX.Element {
  return <span class="meter" style={{ '--share': `${share * 100}%` }} />;
}

export function Facts({ facts }: { facts: readonly Fact[] }): JSX.Element {
  const shown = facts.filter(([, value]) => value);
  return <dl class="facts">{shown.flatMap(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>;
}

export function ScopeNote({ scope: { span, isRange, filter } }: { scope: Scope }): JSX.Element {
  const time = span
    ? `${isRange ? 'Selected' : 'On screen'}: ${formatDuration(span.to - span.from)}`
    : 'Whole trace';
  const hint = span
    ? `${formatExact(span.from)} to ${formatExact(span.to)}`
    : 'Drag on the timeline to select a range';
  return (
    <span class="note" title={hint}>
      {time}
      {filter && ', filtered tracks'}
    </span>
  );
}

/** Shows an answer, its error, or that it is on its way. */
export function AnswerView<T>(props: {
  answer: Answer<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  const { value, error, loading, progress } = props.answer;
  return (
    <div class="awaited" aria-busy={loading}>
      {loading && <progress aria-label="Progress" value={progress?.fraction} />}
      {value === undefined ? (
        <p class={error === undefined ? 'empty stage' : 'empty error'}>
          {error ?? (loading && `${progress?.stage ?? 'Loading'}…`)}
        </p>
      ) : (
        props.children(value)
      )}
    </div>
  );
}
