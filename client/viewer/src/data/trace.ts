import type { Info } from 'proto/rankscope_pb';
import type { Selection_Order } from 'proto/scope_pb';
import { Observable } from '../base/observable';
import { notEmpty, type Span, union } from '../base/time';
import { asError, type Connection, Interrupted } from '../net/connection';
import type { Opened } from '../net/session';
import { ContextCache } from './context_cache';
import type { FrameDecoder } from './frame_decoder';
import type { Watcher } from './latest';
import { windowOf } from './scope';
import { rowsOf, TILE_COLUMNS, type TileAddress, type TileContent } from './tile';
import { TileCache } from './tile_cache';
import { TrackCache, TrackList } from './tracks';

/** On a slow link, sharp tiles would hold up the coarse ones, and even more their requests for contexts. */
const HEAD_START_MS = { oneTrip: 40, twoTrips: 1000 };
/** The longest that other queries give way to frames. */
const GIVE_WAY_MS = 1000;

/** Where a view opens: the span without absurd timestamps. */
export const homeOf = ({ beginNs, endNs, focusBeginNs, focusEndNs }: Info): Span =>
  focusEndNs > focusBeginNs ? notEmpty(focusBeginNs, focusEndNs) : notEmpty(beginNs, endNs);

/** An open trace, and everything that is cached of it. */
export class Trace implements Watcher {
  readonly connection: Connection;
  readonly info: Info;
  readonly features: readonly string[];
  readonly home: Span;
  readonly bounds: Span;
  readonly contexts: ContextCache;
  readonly tracks: TrackCache;
  readonly tiles: TileCache;
  /** Grows whenever watched work ends. */
  readonly arrivals = new Observable(0);
  /** How much watched work is under way. */
  pending = 0;
  #list: TrackList | undefined;

  constructor(
    { connection, info, features }: Opened,
    private readonly decoder: FrameDecoder,
    private readonly report: (error: Error) => void,
  ) {
    this.connection = connection;
    this.info = info;
    this.features = features;
    this.home = homeOf(info);
    this.bounds = union(notEmpty(info.beginNs, info.endNs), this.home);
    this.contexts = new ContextCache(connection, info.contexts);
    this.tracks = new TrackCache(connection, this);
    const headStart = this.contexts.isWhole ? HEAD_START_MS.oneTrip : HEAD_START_MS.twoTrips;
    this.tiles = new TileCache(this.bounds, this.#loadTile.bind(this), this, headStart);
  }

  get isEmpty(): boolean {
    const { steps, messages, markers, counters, provisional } = this.info;
    return !provisional && steps + messages + markers === 0n && counters === 0;
  }

  get isBehind(): boolean {
    return this.info.tracks > 0 && this.tiles.isBehind;
  }

  /** Settles when the screen has its frames, so that another query would not hold them up. */
  async giveWay(): Promise<void> {
    if (!this.isBehind) return;
    let unsubscribe = (): void => undefined;
    await new Promise<void>((resolve) => {
      setTimeout(resolve, GIVE_WAY_MS);
      unsubscribe = this.arrivals.subscribe(() => {
        if (!this.isBehind) resolve();
      });
    });
    unsubscribe();
  }

  /** The same object for as long as the arguments stay the same. */
  list({ filter, order }: { filter: string; order: Selection_Order }): TrackList {
    if (this.#list?.filter !== filter || this.#list.order !== order) {
      const sources = { connection: this.connection, tracks: this.tracks, watcher: this };
      this.#list = new TrackList(filter, order, this.info.tracks, sources);
    }
    return this.#list;
  }

  watch(work: Promise<unknown>): void {
    this.pending++;
    void work
      .catch((error: unknown) => {
        if (!(error instanceof Interrupted)) this.report(asError(error));
      })
      .finally(() => {
        this.pending--;
        this.arrivals.set(this.arrivals.value + 1);
      });
  }

  async #loadTile({ page, span }: TileAddress, signal: AbortSignal): Promise<TileContent> {
    const value = {
      window: windowOf(span),
      selection: page.selection,
      columns: TILE_COLUMNS,
      rows: rowsOf(page),
      allowPalettes: true,
      allowProvisional: this.info.provisional,
    };
    const frame = await this.decoder.decode(
      await this.connection.exchange({ case: 'frame', value }, { signal }),
      signal,
    );
    const { contexts, bytes } = await this.contexts.resolve(frame.contextIds, signal);
    return { frame, contexts, bytes: bytes + frame.cells.byteLength };
  }
}
