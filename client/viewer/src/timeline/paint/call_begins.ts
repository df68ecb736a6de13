import { groupBy } from '../../base/lists';
import { keyOf } from '../../base/time';
import { Latest } from '../../data/latest';
import { onlyTracks, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import type { Area } from '../picture';
import type { Scene } from '../scene';
import { gridOver } from './columns';

const NARROWEST_CALL = 6;
const MOST_CALLS = 20_000n;
const MOST_TRACKS = 48;
const SHORTEST_ROW = 14;

export interface CallBegins {
  /** Where calls of a context begin on a track, between two x coordinates. */
  within(track: number | undefined, context: number, left: number, right: number): number[];
}

/** Knows where the calls begin that are wide enough to tell apart, on lanes that are tall enough. */
export class CallBeginsSource {
  readonly #latest: Latest<Map<string, bigint[]>>;

  constructor(private readonly trace: Trace) {
    this.#latest = new Latest(trace);
  }

  for({ scale, settled }: Scene, areas: readonly Area[]): CallBegins {
    const lanes = areas.flatMap((area) => area.lanes.filter(({ height }) => height >= SHORTEST_ROW));
    const tracks = lanes.flatMap(({ track }) => track ?? []).slice(0, MOST_TRACKS);
    if (tracks.length === 0 || this.trace.info.slots === undefined) return { within: () => [] };
    const { span } = gridOver(scale, 1);
    const minLengthNs = 1n << BigInt(Math.max(Math.ceil(Math.log2(scale.nsPerPixel * NARROWEST_CALL)), 0));
    const value = { window: windowOf(span), selection: onlyTracks(tracks), minLengthNs, limit: MOST_CALLS };
    const begins = this.#latest.get(
      `${keyOf(span)} ${minLengthNs} ${tracks.join()}`,
      settled,
      async (signal) => {
        const { rows } = await this.trace.connection.table({ case: 'slots', value }, { signal });
        const groups = groupBy(rows, (row) => `${row.number('track')} ${row.number('context')}`);
        return new Map([...groups].map(([key, calls]) => [key, calls.map((row) => row.bigint('begin_ns'))]));
      },
    );
    const placed = new Map<string, number[]>();
    return {
      within(track, context, left, right) {
        const key = `${track ?? ''} ${context}`;
        const xs = placed.get(key) ?? begins?.get(key)?.map((time) => scale.xOf(time)) ?? [];
        placed.set(key, xs);
        return xs.filter(
          (x, index) => x > left && x < right && x - (xs[index - 1] ?? -Infinity) >= NARROWEST_CALL / 2,
        );
      },
    };
  }
}
