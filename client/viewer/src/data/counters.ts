import { CountersRequest_Form } from 'proto/queries_pb';
import { upTo } from '../base/lists';
import type { Connection } from '../net/connection';
import type { Row } from '../net/table';

const MOST_COUNTERS = 20_000n;
const MOST_SHOWN_AT_FIRST = 3;

export interface Counter {
  readonly id: number;
  readonly name: string;
  /** The host, link or track that it belongs to. */
  readonly scope: string;
  /** Of what is drawn, which for an accumulated counter is its rate. */
  readonly unit: string;
  /** An SMPI tracing category, or ''. */
  readonly category: string;
}

function counterOf(row: Row): Counter {
  const unit = row.text('unit') + (row.get('accumulated') ? '/s' : '');
  return {
    id: row.number('counter'),
    name: row.text('name'),
    scope: row.text('scope'),
    unit,
    category: row.text('category'),
  };
}

/** Those that have values. */
export async function loadCounters(connection: Connection): Promise<Counter[]> {
  const value = { form: CountersRequest_Form.SUMMARY, limit: MOST_COUNTERS };
  const { rows } = await connection.table({ case: 'counters', value });
  return rows.filter((row) => row.number('samples') > 0).map(counterOf);
}

/** The counters that have a strip of their own: those chosen, or all if they are few. */
export function shownCounters(total: number, chosen: readonly number[] | undefined): readonly number[] {
  return chosen ?? (total <= MOST_SHOWN_AT_FIRST ? upTo(total) : []);
}
