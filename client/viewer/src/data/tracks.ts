import * as tables from 'generated/tables';
import type { TracksRow } from 'generated/tables';
import { Selection_Order } from 'proto/scope_pb';
import type { Connection } from '../net/connection';
import { LIMITS } from '../net/limits';
import type { Watcher } from './latest';
import { onlyTracks, type Selection, selectionOf, windowOf } from './scope';

export interface Track {
  readonly id: number;
  /** Complete, such as "rank 3 / Master thread". */
  readonly name: string;
  readonly host: string;
  readonly process: number | undefined;
  readonly processName: string;
  readonly isMain: boolean;
  readonly isGpu: boolean;
  /** Of its active time over the whole trace. */
  readonly waitingShare: number;
  /** Everything that the server says of it. */
  readonly row: TracksRow;
}

/** Some neighbours in a list of tracks. */
export interface Places {
  readonly first: number;
  readonly count: number;
}

const PAGE = 512;

function trackOf(row: TracksRow): Track {
  return {
    id: row.track,
    name: row.name,
    host: row.host ?? '',
    process: row.process,
    processName: row.process_name ?? '',
    isMain: row.kind === 'main',
    isGpu: row.kind === 'gpu',
    waitingShare: Number(row.waiting_ns) / Number(row.active_ns || 1n),
    row,
  };
}

/** Descriptions of tracks by number, fetched as they are needed. */
export class TrackCache {
  /** Whether any track that was fetched so far is a GPU's. */
  hasSeenGpu = false;
  readonly #known = new Map<number, Track>();
  readonly #asked = new Set<number>();
  #batch: number[] = [];

  constructor(
    private readonly connection: Connection,
    private readonly watcher: Watcher,
  ) {}

  /** How many are at hand. */
  get known(): number {
    return this.#known.size;
  }

  /** Never waits. Tracks that are missed in one go are fetched together. */
  get(id: number): Track | undefined {
    const track = this.#known.get(id);
    if (!track && !this.#asked.has(id)) {
      this.#asked.add(id);
      if (this.#batch.push(id) === 1) this.watcher.watch(Promise.resolve().then(() => this.#fetchBatch()));
    }
    return track;
  }

  async load(id: number): Promise<Track | undefined> {
    return this.#known.get(id) ?? (await this.fetch(onlyTracks([id])))[0];
  }

  /** The first track of a process, if it has one. */
  async firstOf(process: number): Promise<number[]> {
    const tracks = await this.fetch({ processes: [{ first: process, last: process }], take: 1 });
    return tracks.map(({ id }) => id);
  }

  async fetch(selection: Selection): Promise<Track[]> {
    const { rows } = await this.connection.table(tables.tracks, {
      case: 'tracks',
      value: { selection, allowProvisional: true },
    });
    if (this.#known.size > LIMITS.cachedTracks) {
      this.#known.clear();
      this.#asked.clear();
    }
    const tracks = rows.map(trackOf);
    for (const track of tracks) this.#known.set(track.id, track);
    this.hasSeenGpu ||= tracks.some(({ isGpu }) => isGpu);
    return tracks;
  }

  #fetchBatch(): Promise<Track[]> {
    return this.fetch(onlyTracks(this.#batch.splice(0).sort((a, b) => a - b)));
  }
}

/** The tracks that pass a filter, in some order. It may be very long, so only pages of it are known. */
export class TrackList {
  readonly key: string;
  readonly selection: Selection;
  /** Undefined until the server has said. */
  count: number | undefined;
  readonly #isIdentity: boolean;
  readonly #pages = new Map<number, readonly Track[]>();
  readonly #places = new Map<number, number>();

  constructor(
    readonly filter: string,
    readonly order: Selection_Order,
    total: number,
    private readonly sources: { connection: Connection; tracks: TrackCache; watcher: Watcher },
  ) {
    this.key = `${order} ${filter}`;
    this.selection = selectionOf(filter, order);
    this.#isIdentity = !filter && order === Selection_Order.NATURAL;
    if (filter) sources.watcher.watch(this.#fetchCount());
    else this.count = total;
  }

  /** Whether the tracks of a process, and mostly those of a host, are neighbours. */
  get isGrouped(): boolean {
    return this.order === Selection_Order.NATURAL || this.order === Selection_Order.HOST;
  }

  part({ first, count }: Places): Selection {
    return { ...this.selection, skip: first, take: count };
  }

  /** Undefined until its page has been fetched. */
  peek(place: number): Track | undefined {
    return this.#pages.get(Math.floor(place / PAGE))?.[place % PAGE];
  }

  /** Never waits; fetches the page if it is missing. */
  at(place: number): Track | undefined {
    if (place < 0 || place >= (this.count ?? 0)) return undefined;
    const page = Math.floor(place / PAGE);
    if (!this.#pages.has(page)) this.sources.watcher.watch(this.#fetchPage(page));
    return this.peek(place);
  }

  /** Starts to fetch whatever is missing of `places`. */
  prefetch({ first, count }: Places): void {
    for (let place = first - (first % PAGE); place < first + count; place += PAGE) this.at(place);
  }

  /** Undefined if the track is not in the list, or its page has not been needed yet. */
  placeOf(track: number): number | undefined {
    return this.#isIdentity ? track : this.#places.get(track);
  }

  /** The neighbours of `place`, itself included, that `belongs` accepts. */
  runAround(place: number, belongs: (track: Track) => boolean): Places {
    const continues = (at: number): boolean => {
      const track = this.at(at);
      return track !== undefined && belongs(track);
    };
    let [first, end] = [place, place + 1];
    while (continues(first - 1)) first--;
    while (continues(end)) end++;
    return { first, count: end - first };
  }

  async #fetchPage(page: number): Promise<void> {
    if (this.#pages.size * PAGE > LIMITS.cachedTracks) {
      this.#pages.clear();
      this.#places.clear();
    }
    this.#pages.set(page, []);
    const tracks = await this.sources.tracks.fetch(this.part({ first: page * PAGE, count: PAGE }));
    this.#pages.set(page, tracks);
    tracks.forEach(({ id }, index) => this.#places.set(id, page * PAGE + index));
  }

  /** The header of the smallest possible frame says how many tracks are selected. */
  async #fetchCount(): Promise<void> {
    const window = windowOf({ from: 0n, to: 1n });
    const value = { window, selection: this.selection, columns: 1, rows: 1, allowProvisional: true };
    const bodies = await this.sources.connection.bodies({ case: 'frame', value });
    this.count = bodies.find((body) => body.case === 'frame')?.value.selectedTracks;
  }
}
