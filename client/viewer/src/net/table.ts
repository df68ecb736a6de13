import { type Column as ColumnBatch, Column_Kind, type Table as TableBatch } from 'proto/table_pb';
import type { Span } from '../base/time';
import { checkLimit, LIMITS } from './limits';

export type Scalar = bigint | number | boolean | string;
export type Value = Scalar | readonly Scalar[] | null;

export interface Column {
  readonly name: string;
  readonly kind: Column_Kind;
  /** Meant for programs rather than people. */
  readonly detail: boolean;
}

/** One record of a table. A null or absent value reads as 0, '' or an empty list. */
export class Row {
  constructor(
    private readonly places: ReadonlyMap<string, number>,
    private readonly values: readonly Value[],
  ) {}

  get(name: string): Value {
    return this.values[this.places.get(name) ?? -1] ?? null;
  }

  bigint(name: string): bigint {
    const value = this.get(name);
    return typeof value === 'bigint' ? value : 0n;
  }

  number(name: string): number {
    return Number(this.get(name));
  }

  optional(name: string): number | undefined {
    return this.get(name) === null ? undefined : this.number(name);
  }

  text(name: string): string {
    return String(this.get(name) ?? '');
  }

  numbers(name: string): number[] {
    const value = this.get(name);
    return typeof value === 'object' && value ? value.map(Number) : [];
  }

  span(from = 'begin_ns', to = 'end_ns'): Span {
    return { from: this.bigint(from), to: this.bigint(to) };
  }
}

export interface Table {
  readonly name: string;
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
  /** It has as many rows as its query's limit allows, so there may be more. */
  readonly isCut?: boolean;
}

export const NO_TABLE: Table = { name: '', columns: [], rows: [] };

const placesOf = (columns: readonly Column[]) => new Map(columns.map(({ name }, place) => [name, place]));

/** A copy of `table` with more columns. */
export function extended(table: Table, more: readonly Column[], valuesFor: (row: Row) => Value[]): Table {
  const columns = [...table.columns, ...more];
  const places = placesOf(columns);
  const extend = (row: Row): Row =>
    new Row(places, [...table.columns.map(({ name }) => row.get(name)), ...valuesFor(row)]);
  return { ...table, columns, rows: table.rows.map(extend) };
}

function scalarsOf(column: ColumnBatch): readonly Scalar[] {
  switch (column.kind) {
    case Column_Kind.REAL:
    case Column_Kind.SHARE:
      return column.reals;
    case Column_Kind.TEXT:
      return column.integers.map((place) => column.texts[Number(place)] ?? '');
    case Column_Kind.BOOLEAN:
      return column.integers.map(Boolean);
    default:
      return column.integers;
  }
}

function valuesOf(column: ColumnBatch): Value[] {
  const scalars = scalarsOf(column);
  let next = 0;
  const values: Value[] = column.list
    ? column.lengths.map((length) => scalars.slice(next, (next += length)))
    : [...scalars];
  for (const row of column.nulls) if (row < values.length) values[row] = null;
  return values;
}

/** Joins the batches of an answer into its tables, in the order of their first batches. */
export function joinTables(batches: Iterable<TableBatch>): Table[] {
  const tables = new Map<string, Table & { rows: Row[] }>();
  let size = 0;
  for (const batch of batches) {
    checkLimit((size += batch.rows * (batch.columns.length + 1)), LIMITS.tableValues, 'values in a table');
    const columns = batch.columns.map(({ name, kind, detail }) => ({ name, kind, detail }));
    const table = tables.get(batch.name) ?? { name: batch.name, columns, rows: [] };
    tables.set(batch.name, table);
    const places = placesOf(columns);
    const values = batch.columns.map(valuesOf);
    for (let row = 0; row < batch.rows; row++) {
      const record = values.map((column) => column[row] ?? null);
      table.rows.push(new Row(places, record));
    }
  }
  return [...tables.values()];
}
