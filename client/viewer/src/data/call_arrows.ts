// Which messages and flows belong to which calls.
import * as tables from 'generated/tables';
import type { SlotsRow } from 'generated/tables';
import { ArrowKind } from 'proto/queries_pb';
import { type Span, spanOf } from '../base/time';
import { type Arrow, arrowOf, type End } from './arrows';
import { windowOf } from './scope';
import { slotsIn } from './slots';
import type { Trace } from './trace';

/** Also holds what ends as `span` begins, or begins as it ends. */
export const touching = ({ from, to }: Span): Span => ({ from: from - 1n, to: to + 1n });

/** The arrows that start, or end, in a call. */
export async function arrowsOf(
  { connection }: Trace,
  call: SlotsRow,
  side: 'sentIn' | 'receivedIn',
  { span, limit, signal }: { span: Span; limit?: bigint; signal?: AbortSignal },
) {
  const [track, { from, to }] = [call.track, spanOf(call)];
  const value = {
    window: windowOf(touching(span)),
    kinds: [ArrowKind.MESSAGE, ArrowKind.FLOW],
    [side]: { track, context: call.context, beginNs: from, endNs: to },
    limit,
  };
  const { rows, isCut } = await connection.table(tables.messages, { case: 'messages', value }, { signal });
  return { arrows: rows.map(arrowOf), isCut };
}

/** The calls that hold `rows[index]`, outermost first. `rows` are those of an instant, as `slotsIn` gives them. */
export function callersOf<Row extends SlotsRow>(rows: readonly Row[], index: number): Row[] {
  const depth = rows[index]?.depth ?? 0;
  const latest = new Map(rows.slice(0, index).map((call) => [call.depth, call]));
  return [...latest.values()].filter((call) => call.depth < depth);
}

const identityOf = ({ send, receive }: Arrow): string =>
  [send.track, send.time, receive.track, receive.time].join();

/** The calls that have one end of an arrow, innermost first. */
export async function stackAt(
  trace: Trace,
  arrow: Arrow,
  end: End,
  signal?: AbortSignal,
): Promise<SlotsRow[]> {
  if (end.track === undefined) return [];
  const span = { from: end.time, to: end.time };
  const calls = await slotsIn(trace.connection, end.track, touching(span), signal);
  const side = end === arrow.send ? 'sentIn' : 'receivedIn';
  for (const [index, call] of [...calls.entries()].reverse()) {
    const { arrows } = await arrowsOf(trace, call, side, { span, signal });
    if (arrows.map(identityOf).includes(identityOf(arrow)))
      return [call, ...callersOf(calls, index).reverse()];
  }
  return [];
}
