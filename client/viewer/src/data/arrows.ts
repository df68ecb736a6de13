import { formatBytes, formatExact } from '../base/format';
import { between, type Span } from '../base/time';
import type { Row } from '../net/table';
import type { Fact } from '../state/view';
import type { TrackCache } from './tracks';

export interface End {
  readonly time: bigint;
  readonly track: number | undefined;
  readonly process: number | undefined;
}

/** A message, or a flow from a cause to its effect. */
export interface Arrow {
  readonly isFlow: boolean;
  readonly send: End;
  readonly receive: End;
  readonly span: Span;
  readonly row: Row;
}

export function arrowOf(row: Row): Arrow {
  const end = (side: string, time: string): End => ({
    time: row.bigint(time),
    track: row.optional(`${side}_track`),
    process: row.optional(`${side}_process`),
  });
  const [send, receive] = [end('from', 'send_ns'), end('to', 'receive_ns')];
  return { isFlow: row.text('kind') === 'flow', send, receive, span: between(send.time, receive.time), row };
}

export function arrowTitle({ isFlow, row }: Arrow): string {
  return [isFlow ? 'Flow' : 'Message', row.text('label')].filter(Boolean).join(': ');
}

export function endName({ track, process }: End, tracks: TrackCache): string {
  if (track !== undefined) return tracks.get(track)?.name ?? `track ${track}`;
  return process === undefined ? 'unknown' : `process ${process}`;
}

export function arrowFacts({ isFlow, send, receive, row }: Arrow, tracks: TrackCache): Fact[] {
  return [
    ['From', `${endName(send, tracks)} at ${formatExact(send.time)}`],
    ['To', `${endName(receive, tracks)} at ${formatExact(receive.time)}`],
    ['Length', formatExact(receive.time - send.time)],
    ['Size', isFlow ? '' : formatBytes(row.bigint('bytes'))],
    ['Tag', row.text('tag')],
  ];
}
