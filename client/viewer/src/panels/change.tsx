// What profiles are compared with, and how they changed.
import type { JSX } from 'preact';
import { CompareRequest_Base } from 'proto/experiments_pb';
import { Column_Kind } from 'proto/table_pb';
import { formatDuration, formatShare, signed } from '../base/format';
import type { Report } from '../data/report';
import { windowOf } from '../data/scope';
import { extended, type Row, type Table } from '../net/table';
import { useView, useWorkspace } from '../ui/hooks';
import type { Scope } from '../ui/scope';

/** Smaller changes are not coloured. */
const NOTABLE_SHARE = 0.02;

const CHANGE_COLUMNS = [
  { name: 'change_ns', kind: Column_Kind.DURATION, detail: false },
  { name: 'change', kind: Column_Kind.SHARE, detail: false },
];

/** The scope of a CompareRequest: against the marked time, or else the baseline's same time. Undefined with neither. */
export function useComparison({ window, selection }: Scope) {
  const marked = useView('base');
  const { hasBaseline } = useWorkspace().trace.info;
  const sides = { window, selection, baseSelection: selection };
  if (marked) return { ...sides, base: CompareRequest_Base.SAME_TRACE, baseWindow: windowOf(marked) };
  return hasBaseline ? { ...sides, base: CompareRequest_Base.BASELINE, baseWindow: window } : undefined;
}

/** Numbers the rows of profiles so that the same function, category or call path gets the same number in each. */
class Identities {
  readonly #numbers = new Map<string, number>();

  of({ rows }: Table): Map<Row, number> {
    const callers: number[] = [];
    const identify = (row: Row): number => {
      const depth = row.number('depth');
      const key = `${callers[depth - 1] ?? ''} ${String(row.get('function') ?? row.get('category'))}`;
      const number = this.#numbers.get(key) ?? this.#numbers.size;
      this.#numbers.set(key, number);
      return (callers[depth] = number);
    };
    return new Map(rows.map((row) => [row, identify(row)]));
  }
}

/** Adds the change in self time. A base of another size is scaled to as many processes, as `compare` does. */
export function withChanges(profile: Table, base: Table, { record }: Report): Table {
  const scale = record.number('new_processes') / record.number('base_processes');
  const identities = new Identities();
  const before = new Map([...identities.of(base)].map(([row, number]) => [number, row]));
  const numbers = identities.of(profile);
  return extended(profile, CHANGE_COLUMNS, (row) => {
    const earlier = before.get(numbers.get(row) ?? -1);
    if (!earlier && base.isCut) return [null, null];
    const time = earlier?.bigint('exclusive_ns') ?? 0n;
    const old = scale === 1 || !Number.isFinite(scale) ? time : BigInt(Math.round(Number(time) * scale));
    const change = row.bigint('exclusive_ns') - old;
    return [change, old === 0n ? null : Number(change) / Number(old)];
  });
}

/** A row's `change_ns` and `change`. */
export function Change({ row }: { row: Row }): JSX.Element {
  if (row.get('change_ns') === null) return <span class="note">unknown</span>;
  const [time, share] = [row.bigint('change_ns'), row.optional('change')];
  const isNotable = time !== 0n && Math.abs(share ?? 1) >= NOTABLE_SHARE;
  return (
    <span class={`change ${isNotable ? (time > 0n ? 'worse' : 'better') : ''}`}>
      {signed(time, formatDuration)}
      <span class="share">{share === undefined ? time !== 0n && 'new' : signed(share, formatShare)}</span>
    </span>
  );
}
