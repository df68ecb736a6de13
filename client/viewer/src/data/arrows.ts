import type { MessagesRow } from 'generated/tables';
import { type Fact, formatExact, formatExactBytes } from '../base/format';
import { between, type Span } from '../base/time';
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
  readonly row: MessagesRow;
}

export function arrowOf(row: MessagesRow): Arrow {
  const send = { time: row.send_ns, track: row.from_track, process: row.from_process };
  const receive = { time: row.receive_ns, track: row.to_track, process: row.to_process };
  return { isFlow: row.kind === 'flow', send, receive, span: between(send.time, receive.time), row };
}

export function arrowTitle({ isFlow, row }: Arrow): string {
  return [isFlow ? 'Flow' : 'Message', row.label].filter(Boolean).join(': ');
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
    ['Size', isFlow ? '' : formatExactBytes(row.bytes)],
    ['Tag', row.tag?.toString()],
  ];
}
