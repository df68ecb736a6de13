import { aligned, contains, intersection, keyOf, overlaps, type Span } from '../base/time';
import { Interrupted } from '../net/connection';
import { LIMITS } from '../net/limits';
import type { Context } from './contexts';
import type { Frame } from './frame';
import type { Watcher } from './latest';
import type { Selection } from './scope';
import type { Places } from './tracks';

const COLUMN_BITS = 8;
export const TILE_COLUMNS = 1 << COLUMN_BITS;
/** The cells of a coarse tile are 2^this times as long as those of a sharp one. */
const COARSE_LEVELS = 3;
const MOST_RUNNING = 24;
const MOST_RUNNING_AHEAD = 2;
const MOST_TILES = 1500;
const MOST_STAND_INS = 8;

/** Some rows that are fetched together. */
export interface Page extends Places {
  /** Names the list of tracks. Tiles of one list can stand in for each other. */
  readonly list: string;
  readonly rows: number;
  /** How many places a row stands for on screen. */
  readonly stride: number;
  readonly selection: Selection;
}

/** A page over TILE_COLUMNS cells of 2^level ns each. */
export interface TileAddress {
  readonly key: string;
  readonly page: Page;
  readonly level: number;
  readonly span: Span;
}

export interface TileContent {
  readonly frame: Frame;
  /** One for each of the frame's `contextIds`. */
  readonly contexts: readonly (Context | undefined)[];
}

export type Tile = TileAddress & TileContent;

/** A tile, and the time for which to draw it. */
export interface Piece {
  readonly tile: Tile;
  readonly span: Span;
}

/** From worst to best. */
export enum Sharpness {
  Blank,
  Coarse,
  Sharp,
}

export const worse = (a: Sharpness, b: Sharpness): Sharpness => (a < b ? a : b);

/** The row that stands for a place of the list, or -1. */
export function rowOf({ page, frame }: Tile, place: number): number {
  const offset = place - page.first;
  if (offset < 0 || offset >= page.count) return -1;
  return Math.ceil(((offset + 1) * frame.tracks.length) / page.count) - 1;
}

function addressesOf(page: Page, level: number, span: Span): TileAddress[] {
  const addresses = [];
  const length = 1n << BigInt(level + COLUMN_BITS);
  for (let from = aligned(span, level + COLUMN_BITS).from; from < span.to; from += length) {
    const tileSpan = { from, to: from + length };
    const key = `${keyOf(tileSpan)} ${page.first} ${page.count} ${page.stride} ${page.list}`;
    addresses.push({ key, page, level, span: tileSpan });
  }
  return addresses;
}

/** By how many powers of two a tile's resolution is off, in time and in tracks. */
function mismatch(tile: Tile, wanted: TileAddress): number {
  return Math.abs(tile.level - wanted.level) + Math.abs(Math.log2(tile.page.stride / wanted.page.stride));
}

const sharesPlaces = (a: Places, b: Places): boolean =>
  a.first < b.first + b.count && b.first < a.first + a.count;
const holdsPlaces = (a: Places, b: Places): boolean =>
  a.first <= b.first && b.first + b.count <= a.first + a.count;
const covers = (tile: Tile, places: Places, span: Span): boolean =>
  contains(tile.span, span) && holdsPlaces(tile.page, places);
const bytesOf = ({ frame }: Tile): number => frame.cells.byteLength + 16 * frame.contextIds.length;

/**
 * Frames, kept as tiles. Drawing never waits: each picture calls `cover` for what it shows and gets the best
 * that is at hand; `fetchWanted` then asks for what was missing, and cancels what no longer is.
 */
export class TileCache {
  /** Least recently used first. */
  readonly #tiles = new Map<string, Tile>();
  readonly #running = new Map<string, AbortController>();
  readonly #failed = new Set<string>();
  #bytes = 0;
  #isBehind = false;
  #wanted = TileCache.#noWishes();

  static #noWishes(): Record<'coarse' | 'sharp' | 'ahead', TileAddress[]> {
    return { coarse: [], sharp: [], ahead: [] };
  }

  /**
   * With `coarseAlone`, sharp tiles are not asked for until the coarse ones are there. That is for tiles that
   * need a second request, whose answer would otherwise queue behind them on a slow link.
   */
  constructor(
    private readonly bounds: Span,
    private readonly load: (address: TileAddress, signal: AbortSignal) => Promise<TileContent>,
    private readonly watcher: Watcher,
    private readonly coarseAlone = false,
  ) {}

  /** Whether the last picture lacked sharp tiles. */
  get isBehind(): boolean {
    return this.#isBehind;
  }

  /** What to draw for `page` over `view`. Later pieces are better, and go on top. */
  cover(page: Page, level: number, view: Span): { pieces: Piece[]; sharpness: Sharpness } {
    const shown = intersection(view, this.bounds);
    const pieces: Piece[] = [];
    let sharpness = Sharpness.Sharp;
    for (const address of addressesOf(page, level, shown)) {
      const span = intersection(address.span, shown);
      const tile = this.#use(address.key);
      if (tile) {
        pieces.push({ tile, span });
        continue;
      }
      const standIns = this.#standIns(address, span);
      pieces.push(...standIns.map((other) => ({ tile: other, span: intersection(other.span, span) })));
      const complete = standIns.find((other) => covers(other, page, span));
      sharpness = worse(sharpness, complete ? Sharpness.Coarse : Sharpness.Blank);
      this.#wanted.sharp.push(address);
      if (!complete || mismatch(complete, address) > COARSE_LEVELS + 1) {
        this.#wanted.coarse.push(...addressesOf(page, level + COARSE_LEVELS, span));
      }
    }
    this.#wishAhead(page, level, view);
    return { pieces, sharpness };
  }

  fetchWanted(): void {
    const { coarse, sharp, ahead } = this.#wanted;
    this.#wanted = TileCache.#noWishes();
    this.#isBehind = sharp.length > 0;
    // Fetching ahead gives way to what is on screen.
    const wanted = new Set((this.#isBehind ? [...coarse, ...sharp] : ahead).map(({ key }) => key));
    for (const [key, running] of this.#running) {
      if (wanted.has(key)) continue;
      running.abort();
      this.#running.delete(key);
    }
    const holdsBack =
      this.coarseAlone && coarse.some(({ key }) => !this.#tiles.has(key) && !this.#failed.has(key));
    const needed = holdsBack ? coarse : [...coarse, ...sharp];
    const [queue, most] = this.#isBehind ? [needed, MOST_RUNNING] : [ahead, MOST_RUNNING_AHEAD];
    for (const address of queue) {
      if (this.#running.size >= most) break;
      const { key } = address;
      if (!this.#tiles.has(key) && !this.#running.has(key) && !this.#failed.has(key)) {
        this.watcher.watch(this.#fetch(address));
      }
    }
  }

  /** Half a screen to each side, and a coarse picture of much more, for panning and zooming out. */
  #wishAhead(page: Page, level: number, view: Span): void {
    const widened = (by: bigint): Span =>
      intersection({ from: view.from - by, to: view.to + by }, this.bounds);
    const length = view.to - view.from;
    this.#wanted.ahead.push(
      ...addressesOf(page, level + COARSE_LEVELS, widened(2n * length)),
      ...addressesOf(page, level, widened(length / 2n)),
    );
  }

  /** Worst first. */
  #standIns(wanted: TileAddress, span: Span): Tile[] {
    const { page } = wanted;
    const candidates = [...this.#tiles.values()]
      .filter(
        (tile) => tile.page.list === page.list && overlaps(tile.span, span) && sharesPlaces(tile.page, page),
      )
      .sort((a, b) => mismatch(a, wanted) - mismatch(b, wanted));
    const complete = candidates.findIndex((tile) => covers(tile, page, span));
    const partial = candidates.slice(0, complete < 0 ? MOST_STAND_INS : Math.min(complete, MOST_STAND_INS));
    return [...partial, ...(complete < 0 ? [] : candidates.slice(complete, complete + 1))].reverse();
  }

  #use(key: string): Tile | undefined {
    const tile = this.#tiles.get(key);
    if (tile && this.#tiles.delete(key)) this.#tiles.set(key, tile);
    return tile;
  }

  async #fetch(address: TileAddress): Promise<void> {
    const running = new AbortController();
    this.#running.set(address.key, running);
    try {
      this.#keep({ ...address, ...(await this.load(address, running.signal)) });
    } catch (error) {
      if (!(error instanceof Interrupted && running.signal.aborted)) this.#failed.add(address.key);
      throw error;
    } finally {
      if (this.#running.get(address.key) === running) this.#running.delete(address.key);
    }
  }

  #keep(tile: Tile): void {
    if (this.#tiles.has(tile.key)) return;
    this.#tiles.set(tile.key, tile);
    this.#bytes += bytesOf(tile);
    for (const oldest of this.#tiles.values()) {
      if (this.#bytes <= LIMITS.cachedTileBytes && this.#tiles.size <= MOST_TILES) break;
      this.#tiles.delete(oldest.key);
      this.#bytes -= bytesOf(oldest);
    }
  }
}
