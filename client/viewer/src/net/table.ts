// Tables as typed rows. Their declarations, in 'generated/tables', come from common/tables.h.
import { type Column as ColumnBatch, Column_Kind, type Table as TableBatch } from 'proto/table_pb';
import { checkLimit, LIMITS } from './limits';

export type Scalar = bigint | number | boolean | string;
/** Null is undefined. */
export type Value = Scalar | readonly Scalar[] | undefined;

export interface Column {
  readonly name: string;
  readonly kind: Column_Kind;
  /** An integer that needs a bigint, as times and sizes do. */
  readonly isWide?: boolean;
}

export interface TableSpec<Row> {
  readonly name: string;
  readonly columns: readonly Column[];
  /** Never set. It carries the type. */
  readonly row?: Row;
}

/** An answer of several tables. The one with the key "record" stands for its only row. */
export interface ReportSpec<Report> {
  readonly tables: Readonly<Record<string, TableSpec<object>>>;
  /** Never set. It carries the type. */
  readonly report?: Report;
}

export interface Table<Row = object> {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
  /** It has as many rows as its query's limit allows, so there may be more. */
  readonly isCut?: boolean;
}

/** For an answer that has only some of the tables that are declared for it. */
export function only<Report, Key extends keyof Report & string>(
  { tables }: ReportSpec<Report>,
  ...keys: Key[]
): ReportSpec<Pick<Report, Key>> {
  const wanted = new Set<string>(keys);
  return { tables: Object.fromEntries(Object.entries(tables).filter(([key]) => wanted.has(key))) };
}

/** For a table of an answer whose limit is that of another. */
export const uncut = <Row>({ columns, rows }: Table<Row>): Table<Row> => ({ columns, rows });

/** For code that serves any table. */
export const valueIn = (row: object, column: string): Value => (row as Record<string, Value>)[column];

/** A copy of `table` with more columns. */
export function extended<Row, More>(
  table: Table<Row>,
  kinds: Record<keyof More & string, Column_Kind>,
  valuesFor: (row: Row) => More,
): Table<Row & More> {
  const more = Object.entries<Column_Kind>(kinds).map(([name, kind]) => ({ name, kind }));
  const rows = table.rows.map((row) => ({ ...row, ...valuesFor(row) }));
  return { ...table, columns: [...table.columns, ...more], rows };
}

const lacking = (what: string): Error =>
  new Error(`The server's answer lacks ${what}. Use the same release for the server and the viewer.`);

function scalarsOf({ kind, isWide }: Column, { integers, reals, texts }: ColumnBatch): readonly Scalar[] {
  switch (kind) {
    case Column_Kind.REAL:
    case Column_Kind.SHARE:
      return reals;
    case Column_Kind.TEXT:
      return integers.map((place) => texts[Number(place)] ?? '');
    case Column_Kind.BOOLEAN:
      return integers.map(Boolean);
    default:
      return kind === Column_Kind.INTEGER && !isWide ? integers.map(Number) : integers;
  }
}

function valuesOf(column: Column, batch: TableBatch): Value[] {
  const sent = batch.columns.find(({ name, kind }) => name === column.name && kind === column.kind);
  if (!sent) throw lacking(`the column ${column.name}`);
  const scalars = scalarsOf(column, sent);
  let next = 0;
  const values: Value[] = sent.list
    ? sent.lengths.map((length) => scalars.slice(next, (next += length)))
    : [...scalars];
  if (values.length !== batch.rows) throw lacking(`values of ${column.name}`);
  for (const row of sent.nulls) if (row < values.length) values[row] = undefined;
  return values;
}

/** Joins the batches of one of an answer's tables. Throws if it, or a declared column, is missing. */
export function readTable<Row>(
  { name, columns }: TableSpec<Row>,
  answer: readonly TableBatch[],
  limit?: bigint,
): Table<Row> {
  const batches = answer.filter((batch) => batch.name === name);
  if (batches.length === 0) throw lacking(`the table ${name}`.trim());
  const rows: Row[] = [];
  for (const batch of batches) {
    checkLimit((rows.length + batch.rows) * (columns.length + 1), LIMITS.tableValues, 'values in a table');
    const values = columns.map((column) => valuesOf(column, batch));
    for (let row = 0; row < batch.rows; row++) {
      const fields: Record<string, Value> = {};
      columns.forEach((column, place) => (fields[column.name] = values[place]?.[row]));
      rows.push(fields as Row);
    }
  }
  return { columns, rows, isCut: limit !== undefined && rows.length >= limit };
}

export function readReport<Report>(
  { tables }: ReportSpec<Report>,
  answer: readonly TableBatch[],
  limit?: bigint,
): Report {
  const parts = Object.entries(tables).map(([key, spec]) => {
    const table = readTable(spec, answer, limit);
    const part = key === 'record' ? table.rows[0] : table;
    if (!part) throw lacking('its record');
    return [key, part];
  });
  return Object.fromEntries(parts) as Report;
}

/** Its integers are bigints. */
export type UndeclaredRow = Readonly<Record<string, bigint | number | string | undefined>>;

function undeclaredValues(sent: ColumnBatch, rows: number): UndeclaredRow[string][] {
  const values = Array.from({ length: rows }, (_, row): UndeclaredRow[string] => {
    const kind = sent.kinds[row] ?? sent.kind;
    if (kind === Column_Kind.REAL) return sent.reals[row];
    return kind === Column_Kind.TEXT ? sent.texts[Number(sent.integers[row])] : sent.integers[row];
  });
  for (const row of sent.nulls) if (row < rows) values[row] = undefined;
  return values;
}

/** For the answer to SQL, where each value has a kind of its own. A column gets that of its integers, if any. */
export function readUndeclared(batches: readonly TableBatch[], limit?: bigint): Table<UndeclaredRow> {
  const columns = (batches[0]?.columns ?? []).map(({ name, kind }, place) => {
    const sent = batches.flatMap((batch) => batch.columns[place] ?? []);
    const kinds = sent
      .filter(({ nulls, integers }) => nulls.length < integers.length)
      .flatMap((column) => [column.kind, ...new Set(column.kinds)]);
    return { name, kind: kinds.find((one) => one < Column_Kind.REAL) ?? kinds[0] ?? kind };
  });
  const rows: UndeclaredRow[] = [];
  for (const batch of batches) {
    checkLimit((rows.length + batch.rows) * (columns.length + 1), LIMITS.tableValues, 'values in a table');
    const values = batch.columns.map((sent) => undeclaredValues(sent, batch.rows));
    for (let row = 0; row < batch.rows; row++)
      rows.push(Object.fromEntries(columns.map(({ name }, place) => [name, values[place]?.[row]])));
  }
  return { columns, rows, isCut: limit !== undefined && rows.length >= limit };
}
