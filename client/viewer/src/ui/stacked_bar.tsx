// A time and the parts that it falls into.
import type { JSX } from 'preact';
import { cssColor, type Rgb } from '../base/color';
import { formatDuration, formatShare } from '../base/format';
import { sum } from '../base/lists';
import { Swatch } from './controls';

/** Less would show as 0.0 %. */
const LEAST_LISTED_SHARE = 0.0005;

export interface PartLook {
  readonly name: string;
  readonly color: Rgb;
  readonly meaning: string;
}

export interface Part extends PartLook {
  /** Its column in tables. */
  readonly key: string;
  readonly time: bigint;
}

/** In the order of `looks`, each summed over `rows`. */
export function partsOf<Key extends string>(
  looks: Readonly<Record<Key, PartLook>>,
  rows: readonly Readonly<Partial<Record<NoInfer<Key>, bigint>>>[],
): Part[] {
  return (Object.keys(looks) as Key[]).map((key) => ({
    ...looks[key],
    key,
    time: rows.reduce((total, row) => total + (row[key] ?? 0n), 0n),
  }));
}

const totalOf = (parts: readonly Part[]): number => sum(parts.map(({ time }) => Number(time)));

/** Those that are large enough to be named. */
export function notable(parts: readonly Part[]): Part[] {
  const total = totalOf(parts);
  return parts.filter(({ time }) => time > 0n && Number(time) >= LEAST_LISTED_SHARE * total);
}

/** `longest` is the time that would fill the room, so that the bars of a table compare. */
export function StackedBar({ parts, longest }: { parts: readonly Part[]; longest?: number }): JSX.Element {
  const total = totalOf(parts);
  return (
    <div class="stacked">
      {parts
        .filter(({ time }) => time > 0n)
        .map(({ key, name, color, time }) => (
          <span
            key={key}
            title={`${name}: ${formatDuration(time)}, ${formatShare(Number(time) / total)}`}
            style={{ width: `${(100 * Number(time)) / (longest ?? total)}%`, background: cssColor(color) }}
          />
        ))}
    </div>
  );
}

export function PartLegend({ parts }: { parts: readonly Part[] }): JSX.Element {
  const total = totalOf(parts);
  return (
    <ul class="parts">
      {notable(parts).map(({ key, name, color, meaning, time }) => (
        <li key={key} data-part={key} title={`${meaning}: ${formatDuration(time)}`}>
          <Swatch color={color} />
          {name} <strong>{formatShare(Number(time) / total)}</strong>
        </li>
      ))}
    </ul>
  );
}
