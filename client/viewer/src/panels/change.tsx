// How the rows of a profile have changed from the base.
import type { ProfileByCategoryRow, ProfileTreeRow } from 'generated/tables';
import type { JSX } from 'preact';
import { Column_Kind } from 'proto/table_pb';
import { formatDuration, formatShare, signed } from '../base/format';
import { extended, type Table } from '../net/table';
import type { BaseProfile } from './base_run';

/** Smaller changes are not coloured. */
export const NOTABLE_SHARE = 0.02;

const CHANGE_COLUMNS = { change_ns: Column_Kind.DURATION, change: Column_Kind.SHARE };

/** Of a profile in any of its forms. */
type Row = ProfileByCategoryRow & Partial<ProfileTreeRow>;

export interface Changes {
  /** Undefined if the base's row is beyond those that were fetched. */
  readonly change_ns: bigint | undefined;
  readonly change: number | undefined;
}

/** Its name may have another row, for the calls that are work. */
export const isAnnotation = (row: Pick<Row, 'category'>): boolean => row.category === 'annotation';

/** Numbers the rows of profiles so that the same function, category or call path gets the same number in each. */
class Identities {
  readonly #numbers = new Map<string, number>();

  of({ rows }: Table<Row>): Map<Row, number> {
    const callers: number[] = [];
    const identify = (row: Row): number => {
      const depth = row.depth ?? 0;
      const key = `${callers[depth - 1] ?? ''} ${isAnnotation(row)} ${row.function ?? row.category}`;
      const number = this.#numbers.get(key) ?? this.#numbers.size;
      this.#numbers.set(key, number);
      return (callers[depth] = number);
    };
    return new Map(rows.map((row) => [row, identify(row)]));
  }
}

/** Adds the change in self time. */
export function withChanges<Own extends Row>(
  profile: Table<Own>,
  { table: base, scaled }: BaseProfile<Row>,
): Table<Own & Changes> {
  const identities = new Identities();
  const before = new Map([...identities.of(base)].map(([row, number]) => [number, row]));
  const numbers = identities.of(profile);
  return extended(profile, CHANGE_COLUMNS, (row): Changes => {
    const earlier = before.get(numbers.get(row) ?? -1);
    if (!earlier && base.isCut) return { change_ns: undefined, change: undefined };
    const old = scaled(earlier?.exclusive_ns ?? 0n);
    const change = row.exclusive_ns - old;
    return { change_ns: change, change: old === 0n ? undefined : Number(change) / Number(old) };
  });
}

export function Change({ row }: { row: Partial<Changes> }): JSX.Element {
  const { change_ns: time, change: share } = row;
  if (time === undefined) return <span class="note">unknown</span>;
  const isNotable = time !== 0n && Math.abs(share ?? 1) >= NOTABLE_SHARE;
  return (
    <span class={`change ${isNotable ? (time > 0n ? 'worse' : 'better') : ''}`}>
      {signed(time, formatDuration)}
      <span class="share">{share === undefined ? time !== 0n && 'new' : signed(share, formatShare)}</span>
    </span>
  );
}
