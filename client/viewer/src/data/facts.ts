// What tooltips and the details panel say.
import type { SlotsRow, SlotsWithAttributesRow } from 'generated/tables';
import { type Fact, formatExact, formatShare } from '../base/format';
import { type Span, spanOf } from '../base/time';
import type { Track } from './tracks';

export function spanFacts({ from, to }: Span): Fact[] {
  return [
    ['Begin', formatExact(from)],
    ['Length', formatExact(to - from)],
  ];
}

/** Keeps every digit of long integers, such as ids and addresses, which JSON.parse would round. */
function parseAttributes(json: string): unknown {
  const quoted = json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d{16,}$/.test(token) ? `"${token}"` : token,
  );
  try {
    return JSON.parse(quoted);
  } catch {
    return undefined;
  }
}

export function attributeFacts(json = ''): Fact[] {
  const attributes = parseAttributes(json);
  if (typeof attributes !== 'object' || !attributes) return json ? [['Attributes', json]] : [];
  return Object.entries(attributes).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
}

/** A search gives no sources. */
export function slotFacts(row: SlotsRow & Partial<SlotsWithAttributesRow>): Fact[] {
  const { source_file: file, source_line: line } = row;
  return [...spanFacts(spanOf(row)), ['Source', file && line ? `${file}:${line}` : file]];
}

export function trackFacts({ name, host, row, waitingShare }: Track): Fact[] {
  const ids = (['rank', 'thread', 'pid', 'tid'] as const).flatMap((id) =>
    row[id] === undefined ? [] : `${id} ${row[id]}`,
  );
  return [
    ['Track', name],
    ['Node', host],
    ['Ids', ids.join(', ')],
    ['Track waits', row.waiting_ns > 0n ? `${formatShare(waitingShare)} of its time` : ''],
  ];
}
