import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Column_Kind } from 'proto/table_pb';
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatExact,
  formatRate,
  formatReal,
  formatShare,
} from '../base/format';
import { type Column, type Scalar, type Table, type Value, valueIn } from '../net/table';
import { Meter } from './controls';
import { useSize } from './hooks';
import { useRowFocus } from './row_focus';
import { useSorting } from './settings';

const ROW_HEIGHT = 22;
const IDENTIFIERS = /(^|_)(track|process|thread|pid|tid|rank|tag|root|counter|iteration)$/;

export interface Sorting {
  readonly column: string;
  readonly descending: boolean;
}

/** How to show a column, where the table's own way will not do. */
export interface ColumnStyle<Row> {
  readonly title?: string;
  readonly render?: (row: Row) => ComponentChildren;
  /** Adds each value's share of this, as a number and a bar. */
  readonly whole?: number;
  /** Takes all the room that the others leave. */
  readonly fills?: boolean;
}

/** Which columns to show, in order. */
export type Columns<Row> = { readonly [Name in keyof Row]?: ColumnStyle<Row> };

export interface DataTableProps<Row> {
  readonly table: Table<Row>;
  readonly columns: NoInfer<Columns<Row>>;
  /** Puts rows in order, if `sorted` will not do. */
  readonly arrange?: (rows: readonly Row[], sorting: Sorting | undefined) => readonly Row[];
  readonly isCurrent?: (row: Row) => boolean;
  readonly onClick?: (row: Row) => void;
  readonly onDoubleClick?: (row: Row) => void;
  /** What to say when there are no rows. */
  readonly empty?: string;
}

function formatScalar({ kind, name }: Column, value: Scalar): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (name.endsWith('_per_s')) return formatRate(value, name === 'flops_per_s' ? 'FLOP' : 'B');
  if (kind === Column_Kind.INTEGER) return IDENTIFIERS.test(name) ? String(value) : formatCount(value);
  if (typeof value === 'number') return kind === Column_Kind.SHARE ? formatShare(value) : formatReal(value);
  if (kind === Column_Kind.BYTES) return formatBytes(value);
  return kind === Column_Kind.TIME ? formatExact(value) : formatDuration(value);
}

function formatValue(column: Column, value: Value): string {
  if (value === undefined) return '';
  return typeof value === 'object'
    ? value.map((item) => formatScalar(column, item)).join(', ')
    : formatScalar(column, value);
}

/** Nulls come last either way. */
export function sorted<Row extends object>(
  rows: readonly Row[],
  sorting: Sorting | undefined,
): readonly Row[] {
  if (!sorting) return rows;
  const sign = sorting.descending ? -1 : 1;
  return [...rows].sort((rowA, rowB) => {
    const [a, b] = [valueIn(rowA, sorting.column), valueIn(rowB, sorting.column)];
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return sign * (Number(a > b) - Number(a < b));
  });
}

const isText = ({ kind }: Column): boolean => kind === Column_Kind.TEXT;
const classOf = (column: Column & { fills?: boolean }): string =>
  column.fills ? 'fills' : isText(column) ? 'text' : '';
const titleOf = (name: string): string => name.replace(/_ns$/, '').replaceAll('_', ' ');

function Heading(props: {
  column: Column & { title?: string; fills?: boolean };
  sorting?: Sorting;
  onSort: (sorting: Sorting) => void;
}) {
  const { column, sorting } = props;
  const isSorted = sorting?.column === column.name;
  const descending = isSorted ? !sorting.descending : !isText(column);
  return (
    <th class={classOf(column)} aria-sort={isSorted ? (descending ? 'ascending' : 'descending') : undefined}>
      <button onClick={() => props.onSort({ column: column.name, descending })}>
        {column.title ?? titleOf(column.name)}
      </button>
    </th>
  );
}

function Cell<Row extends object>({
  column,
  row,
}: {
  column: Column & ColumnStyle<Row>;
  row: Row;
}): JSX.Element {
  const value = valueIn(row, column.name);
  const share = column.whole ? Number(value) / column.whole : undefined;
  const exact =
    column.kind === Column_Kind.DURATION && value !== undefined ? `${String(value)} ns` : String(value ?? '');
  return (
    <td class={classOf(column)} title={exact} data-column={column.name}>
      {column.render?.(row) ?? formatValue(column, value)}
      {share !== undefined && <span class="share">{formatShare(share)}</span>}
      {share !== undefined && <Meter share={share} />}
    </td>
  );
}

/** A sortable table. Only the rows on screen are in the page, so it may be long. */
export function DataTable<Row extends object>({
  table,
  columns: styles,
  arrange = sorted,
  ...props
}: DataTableProps<Row>): JSX.Element {
  const [sorting, setSorting] = useSorting(Object.keys(styles));
  const [scroll, setScroll] = useState(0);
  const { ref, height } = useSize<HTMLDivElement>();
  const rows = useMemo(() => arrange(table.rows, sorting), [table, sorting, arrange]);
  const columns = Object.entries<ColumnStyle<Row> | undefined>(styles).map(([name, style]) => {
    const column = table.columns.find((other) => other.name === name);
    if (!column) throw new RangeError(`The table has no column ${name}.`);
    return { ...column, ...style };
  });
  const first = Math.min(Math.floor(scroll / ROW_HEIGHT), rows.length);
  const shown = rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 1);
  const focusOf = useRowFocus(
    ref,
    { count: rows.length, rowHeight: ROW_HEIGHT, first, shown: shown.length },
    setScroll,
  );
  return (
    <div class="data-table" ref={ref} onScroll={({ currentTarget }) => setScroll(currentTarget.scrollTop)}>
      <table class={props.onClick ? 'clickable' : ''}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.name} column={column} sorting={sorting} onSort={setSorting} />
            ))}
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: first * ROW_HEIGHT }} />
          {shown.map((row, index) => (
            <tr
              key={first + index}
              {...focusOf(first + index)}
              aria-current={props.isCurrent?.(row)}
              onClick={() => props.onClick?.(row)}
              onDblClick={() => props.onDoubleClick?.(row)}
            >
              {columns.map((column) => (
                <Cell key={column.name} column={column} row={row} />
              ))}
            </tr>
          ))}
          <tr aria-hidden style={{ height: (rows.length - first - shown.length) * ROW_HEIGHT }} />
        </tbody>
      </table>
      {table.isCut && (
        <p class="cut error">Only the first {formatCount(table.rows.length)} rows. A copy has them all.</p>
      )}
      {rows.length === 0 && <p class="empty">{props.empty ?? 'Nothing here.'}</p>}
    </div>
  );
}
