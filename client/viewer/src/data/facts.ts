// What tooltips and the details panel say. A fact with no value is not shown.
import { formatExact, formatShare } from '../base/format';
import type { Span } from '../base/time';
import type { Row } from '../net/table';
import type { Fact } from '../state/view';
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

export function attributeFacts(row: Row): Fact[] {
  const json = row.text('attributes');
  const attributes = parseAttributes(json);
  if (typeof attributes !== 'object' || !attributes) return json ? [['Attributes', json]] : [];
  return Object.entries(attributes).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
}

export function slotFacts(row: Row): Fact[] {
  const line = row.number('source_line');
  const file = row.text('source_file');
  return [...spanFacts(row.span()), ['Source', file && line ? `${file}:${line}` : file]];
}

export function trackFacts({ name, host, row, waitingShare }: Track): Fact[] {
  const ids = ['rank', 'thread', 'pid', 'tid']
    .filter((id) => row.text(id))
    .map((id) => `${id} ${row.text(id)}`);
  return [
    ['Track', name],
    ['Node', host],
    ['Ids', ids.join(', ')],
    ['Track waits', row.number('waiting_ns') > 0 ? `${formatShare(waitingShare)} of its time` : ''],
  ];
}
