import type { AskOptions, Connection, Query } from '../net/connection';
import { NO_TABLE, Row, type Table } from '../net/table';

/** The answer of an analysis: one record and some named tables. What is absent reads as empty. */
export class Report {
  readonly record: Row;

  constructor(private readonly tables: readonly Table[]) {
    this.record = this.table('').rows[0] ?? new Row(new Map(), []);
  }

  table(name: string): Table {
    return this.tables.find((table) => table.name === name) ?? NO_TABLE;
  }
}

export async function askReport(connection: Connection, query: Query, options?: AskOptions): Promise<Report> {
  return new Report(await connection.tables(query, options));
}
