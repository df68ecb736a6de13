import { type Table, type Value, valueIn } from '../net/table';

/** Text that a spreadsheet would run as a formula gets an apostrophe in front. */
function field(value: Value): string {
  const isText = typeof value === 'string' || Array.isArray(value);
  const text = Array.isArray(value) ? value.join(';') : String(value ?? '');
  const harmless = isText && /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",\r\n\t;]/.test(harmless) ? `"${harmless.replaceAll('"', '""')}"` : harmless;
}

/** With the protocol's column names and exact values. */
export function csvOf({ columns, rows }: Table): string {
  const names = columns.map(({ name }) => name);
  const lines = [names, ...rows.map((row) => names.map((name) => valueIn(row, name)))];
  return lines.map((values) => `${values.map(field).join(',')}\n`).join('');
}
