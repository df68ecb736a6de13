// What tooltips and the details panel say of collectives and markers.
import type { CollectivesRow, MarkersRow } from 'generated/tables';
import { type Fact, formatCount, formatExact, formatExactBytes } from '../base/format';
import { instant, type Span, spanOf } from '../base/time';
import { attributeFacts, spanFacts } from './facts';
import type { TrackCache } from './tracks';

export type TraceEvent =
  | { readonly kind: 'collective'; readonly span: Span; readonly row: CollectivesRow }
  | { readonly kind: 'marker'; readonly span: Span; readonly row: MarkersRow };

export const collectiveOf = (row: CollectivesRow): TraceEvent => ({
  kind: 'collective',
  span: spanOf(row),
  row,
});
export const markerOf = (row: MarkersRow): TraceEvent => ({
  kind: 'marker',
  span: instant(row.time_ns),
  row,
});

export function describeEvent(
  { kind, span, row }: TraceEvent,
  tracks: TrackCache,
): { title: string; facts: Fact[] } {
  if (kind === 'marker') {
    const track = row.track === undefined ? undefined : tracks.get(row.track);
    return {
      title: row.name,
      facts: [['At', formatExact(span.from)], ['Track', track?.name], ...attributeFacts(row.attributes)],
    };
  }
  return {
    title: `Collective: ${row.operation}`,
    facts: [
      ...spanFacts(span),
      ['Communicator', row.communicator],
      ['Members', formatCount(row.members)],
      ['Root', row.root?.toString()],
      ['Size', formatExactBytes(row.bytes)],
    ],
  };
}
