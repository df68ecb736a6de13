import * as tables from 'generated/tables';
import type { CountersRow } from 'generated/tables';
import { CountersRequest_Form } from 'proto/queries_pb';
import type { Info } from 'proto/rankscope_pb';
import { upTo } from '../base/lists';
import type { Connection } from '../net/connection';

const MOST_SHOWN_AT_FIRST = 3;

export interface Counter {
  readonly id: number;
  readonly name: string;
  /** The track, process, host or link that it belongs to. */
  readonly owner: string;
  /** Of what is drawn, which for an accumulated counter is its rate. */
  readonly unit: string;
  /** An SMPI tracing category, or ''. */
  readonly category: string;
}

/** That of a summary's `min`, `mean` and `max`. */
export const levelUnitOf = (summary: CountersRow): string => summary.rate_unit ?? summary.unit ?? '';

function counterOf(row: CountersRow): Counter {
  return {
    id: row.counter,
    name: row.name,
    owner: row.owner ?? '',
    unit: levelUnitOf(row),
    category: row.category ?? '',
  };
}

/** Those that have values. */
export async function loadCounters(
  connection: Connection,
  which: { counters: number[] } | { withCategory: true },
): Promise<Counter[]> {
  const { rows } = await connection.table(tables.counters, {
    case: 'counters',
    value: { ...which, form: CountersRequest_Form.SUMMARY },
  });
  return rows.filter((row) => row.samples > 0).map(counterOf);
}

/** The counters that have a strip of their own: those chosen, or all if they are few, or some if there are no calls. */
export function shownCounters(
  { counters, tracks }: Info,
  chosen: readonly number[] | undefined,
): readonly number[] {
  return (
    chosen ??
    (counters <= MOST_SHOWN_AT_FIRST || tracks === 0 ? upTo(Math.min(counters, MOST_SHOWN_AT_FIRST)) : [])
  );
}
