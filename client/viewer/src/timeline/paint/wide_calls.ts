// Cells cannot tell where one call of a function ends and the next begins. For tall lanes, slots can.
import * as tables from 'generated/tables';
import { groupBy, remembered } from '../../base/lists';
import { keyOf, type Span, spanOf } from '../../base/time';
import { Latest } from '../../data/latest';
import { onlyTracks, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import type { Area } from '../picture';
import type { Scene } from '../scene';
import { gridOver } from './columns';

const NARROWEST_CALL = 6;
const MOST_CALLS = 20_000;
const MOST_TRACKS = 48;
const SHORTEST_ROW = 14;

/** The calls that are wide enough to tell apart. */
export interface WideCalls {
  /** Those of a context on a track, as x coordinates. */
  of(track: number | undefined, context: number): readonly { left: number; right: number }[];
  /** Whether none is missing on this track. */
  isComplete(track: number | undefined): boolean;
}

interface Loaded {
  readonly key: string;
  readonly isCut: boolean;
  readonly calls: ReadonlyMap<string, readonly Span[]>;
}

export class WideCallsSource {
  readonly #latest: Latest<Loaded>;

  constructor(private readonly trace: Trace) {
    this.#latest = new Latest(trace);
  }

  for({ scale, settled }: Scene, areas: readonly Area[]): WideCalls {
    const lanes = areas.flatMap((area) => area.lanes.filter(({ height }) => height >= SHORTEST_ROW));
    const tracks = lanes.flatMap(({ track }) => track ?? []).slice(0, MOST_TRACKS);
    const { span } = gridOver(scale, 1);
    const minLengthNs = 1n << BigInt(Math.max(Math.ceil(Math.log2(scale.nsPerPixel * NARROWEST_CALL)), 0));
    const key = `${keyOf(span)} ${minLengthNs} ${tracks.join()}`;
    const load = async (signal: AbortSignal): Promise<Loaded> => {
      const value = {
        window: windowOf(span),
        selection: onlyTracks(tracks),
        minLengthNs,
        limit: BigInt(MOST_CALLS),
      };
      const { rows } = await this.trace.connection.table(tables.slots, { case: 'slots', value }, { signal });
      const groups = groupBy(rows, (row) => `${row.track} ${row.context}`);
      const calls = new Map([...groups].map(([group, members]) => [group, members.map(spanOf)]));
      return { key, isCut: rows.length >= MOST_CALLS, calls };
    };
    const hasCalls = tracks.length > 0 && this.trace.info.slots !== undefined;
    const loaded = hasCalls ? this.#latest.get(key, settled, load) : undefined;
    const placed = new Map<string, ReturnType<WideCalls['of']>>();
    const place = ({ from, to }: Span) => ({ left: scale.xOf(from), right: scale.xOf(to) });
    return {
      of(track, context) {
        const group = `${track ?? ''} ${context}`;
        return remembered(placed, group, () =>
          (loaded?.calls.get(group) ?? [])
            .map(place)
            .filter(({ left, right }) => right - left >= NARROWEST_CALL / 2),
        );
      },
      isComplete: (track = -1) => loaded?.key === key && !loaded.isCut && tracks.includes(track),
    };
  }
}
