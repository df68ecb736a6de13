// What was clicked, as a field of the address. A link only names it: all that is said of it comes from the server.
import * as tables from 'generated/tables';
import { ArrowKind } from 'proto/queries_pb';
import { instant, keyOf } from '../base/time';
import { arrowOf } from '../data/arrows';
import { touching } from '../data/call_arrows';
import { collectiveOf, markerOf } from '../data/events';
import { onlyTracks, windowOf } from '../data/scope';
import type { Trace } from '../data/trace';
import { readIndex, readSpan, readTime } from './address_parts';
import type { Picked, Sought } from './view';

const MOST_CANDIDATES = 100_000n;

/** A call is "track.depth.span". All else is "kind.span.track", and then what tells it from its neighbours. */
export function writePicked(picked: Picked): string {
  const span = keyOf(picked.span);
  switch (picked.kind) {
    case 'slot':
      return [picked.track, picked.depth, span, picked.context ?? []].flat().join('.');
    case 'gap':
      return ['gap', span, picked.track, picked.time].join('.');
    case 'arrow': {
      const { send, receive, row } = picked;
      const kind = picked.isFlow ? 'flow' : 'message';
      return [kind, span, send.track, receive.track, send.process, receive.process, row.bytes, row.tag].join(
        '.',
      );
    }
    case 'collective':
      return ['collective', span, '', picked.row.sequence, picked.row.communicator].join('.');
    case 'marker':
      return ['marker', span, picked.row.track, picked.row.process, picked.row.name].join('.');
    case 'sought':
      return picked.address;
  }
}

function readSlot([track, depth, span, context]: readonly string[]): Picked | undefined {
  const slot = {
    track: readIndex(track),
    depth: readIndex(depth),
    span: readSpan(span),
    context: readIndex(context),
  };
  if (slot.track === undefined || slot.depth === undefined || !slot.span) return undefined;
  const found = { kind: 'slot', track: slot.track, depth: slot.depth, span: slot.span } as const;
  return slot.context === undefined ? found : { ...found, context: slot.context };
}

export function readPicked(address: string): Picked | undefined {
  const parts = address.split('.');
  const [span, track, time] = [readSpan(parts[1]), readIndex(parts[2]), readTime(parts[3])];
  if (!span) return readSlot(parts);
  if (parts[0] === 'gap')
    return track === undefined || time === undefined ? undefined : { kind: 'gap', span, track, time };
  const what = (['message', 'flow', 'collective', 'marker'] as const).find((kind) => kind === parts[0]);
  return what && { kind: 'sought', what, span, track, address };
}

async function candidatesFor({ connection }: Trace, { what, span, track }: Sought): Promise<Picked[]> {
  const value = {
    window: windowOf(touching(instant(span.from))),
    selection: track === undefined ? {} : onlyTracks([track]),
    limit: MOST_CANDIDATES,
  };
  if (what === 'marker')
    return (await connection.table(tables.markers, { case: 'markers', value })).rows.map(markerOf);
  if (what === 'collective')
    return (await connection.table(tables.collectives, { case: 'collectives', value })).rows.map(
      collectiveOf,
    );
  const kinds = [what === 'flow' ? ArrowKind.FLOW : ArrowKind.MESSAGE];
  const { rows } = await connection.table(tables.messages, { case: 'messages', value: { ...value, kinds } });
  return rows.map((row) => ({ kind: 'arrow', ...arrowOf(row) }));
}

/** Throws if the trace has no such thing. */
export async function findSought(trace: Trace, sought: Sought): Promise<Picked> {
  const found = (await candidatesFor(trace, sought)).find((one) => writePicked(one) === sought.address);
  if (!found) throw new Error(`This trace lacks the ${sought.what} that the link names.`);
  return found;
}
