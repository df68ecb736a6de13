import { contains, intersection, lengthOf, overlaps, type Span, without } from '../base/time';
import { LIMITS } from '../net/limits';
import type { Watcher } from './latest';
import {
  addressesOf,
  coarseAddressesOf,
  draftAddressesOf,
  type Page,
  type Tile,
  type TileAddress,
  type TileContent,
} from './tile';
import { TileQueue } from './tile_queue';
import type { Places } from './tracks';

const MOST_RUNNING = 24;
const MOST_RUNNING_AHEAD = 2;
const MOST_TILES = 1500;
const MOST_STAND_INS = 8;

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

/** By how many powers of two a tile's resolution is off, in time and in tracks. */
function mismatch(tile: TileAddress, wanted: TileAddress): number {
  return Math.abs(tile.level - wanted.level) + Math.abs(Math.log2(tile.page.stride / wanted.page.stride));
}

const sharesPlaces = (a: Places, b: Places): boolean =>
  a.first < b.first + b.count && b.first < a.first + a.count;
const holdsPlaces = (a: Places, b: Places): boolean =>
  a.first <= b.first && b.first + b.count <= a.first + a.count;

function fromTheMiddle(addresses: TileAddress[], view: Span): TileAddress[] {
  const distance = ({ span }: TileAddress): number =>
    Math.abs(Number(span.from + span.to - view.from - view.to));
  return addresses.sort((a, b) => distance(a) - distance(b));
}

/** What one picture drew, lacked, and may soon need. */
class Needs {
  readonly drawn = new Set<Tile>();
  readonly coarse: TileAddress[] = [];
  readonly sharp: TileAddress[] = [];
  readonly ahead: TileAddress[] = [];
  view: Span | undefined;
}

/**
 * Drawing never waits: each picture calls `cover` for what it shows and gets the best that is at hand;
 * `fetchWanted` then asks for what was missing, and cancels what no longer is.
 */
export class TileCache {
  /** Set while the view is sure to go on zooming. Sharp tiles would be stale on arrival, so drafts take their place. */
  wantsDrafts = false;
  /** Least recently used first. */
  readonly #tiles = new Map<string, Tile>();
  readonly #queue: TileQueue;
  #bytes = 0;
  #needs = new Needs();
  #lastNeeds: Needs | undefined;

  /** Sharp tiles are asked for when the coarse ones are there, or `headStartMs` after them. */
  constructor(
    private readonly bounds: Span,
    load: (address: TileAddress, signal: AbortSignal) => Promise<TileContent>,
    watcher: Watcher,
    headStartMs: number,
  ) {
    const fetch = async (address: TileAddress, signal: AbortSignal): Promise<void> => {
      this.#keep({ ...address, ...(await load(address, signal)) });
    };
    this.#queue = new TileQueue(fetch, watcher, headStartMs);
  }

  /** Whether the screen is waiting for sharp tiles, or has yet to say which. */
  get isBehind(): boolean {
    return this.#lastNeeds?.sharp.some((address) => this.#isToCome(address)) ?? true;
  }

  /** The sharp tiles that the last picture lacked, and that have come since. */
  get arrived(): Tile[] {
    return this.#lastNeeds?.sharp.flatMap(({ key }) => this.#tiles.get(key) ?? []) ?? [];
  }

  /** What to draw for `page` over `view`. Later pieces are better, and go on top. */
  cover(page: Page, level: number, view: Span): { pieces: Piece[]; sharpness: Sharpness } {
    const shown = intersection(view, this.bounds);
    const pieces: Piece[] = [];
    let sharpness = Sharpness.Sharp;
    for (const address of fromTheMiddle(addressesOf(page, level, shown), view)) {
      const span = intersection(address.span, shown);
      const tile = this.#tiles.get(address.key);
      if (tile) {
        pieces.push({ tile, span });
        continue;
      }
      const standIns = this.#standIns(address, span);
      pieces.push(...standIns.pieces);
      sharpness = worse(sharpness, standIns.mismatch === Infinity ? Sharpness.Blank : Sharpness.Coarse);
      this.#wishFor(address, span, standIns.mismatch);
    }
    for (const { tile } of pieces) this.#noteDrawn(tile);
    this.#wishAhead(page, level, view);
    return { pieces, sharpness };
  }

  fetchWanted(): void {
    const { coarse, sharp, ahead, drawn } = (this.#lastNeeds = this.#needs);
    this.#needs = new Needs();
    const toCome = (addresses: TileAddress[]) => addresses.filter((address) => this.#isToCome(address));
    if (this.isBehind) {
      this.#queue.want({ coarse: toCome(coarse), others: toCome(sharp), mostRunning: MOST_RUNNING });
      return;
    }
    // Those ahead are about as many as those on screen. Without room they would push each other out forever.
    const hasRoom = [...drawn].reduce((total, { bytes }) => total + bytes, 0) < 0.4 * LIMITS.cachedTileBytes;
    this.#queue.want({ coarse: [], others: hasRoom ? toCome(ahead) : [], mostRunning: MOST_RUNNING_AHEAD });
  }

  #isToCome(address: TileAddress): boolean {
    return !this.#tiles.has(address.key) && !this.#queue.hasFailed(address);
  }

  #wishFor(missing: TileAddress, span: Span, mismatchAtHand: number): void {
    const { page, level } = missing;
    const betterBy = (steps: number) => (address: TileAddress) =>
      mismatch(address, missing) + steps <= mismatchAtHand;
    this.#needs.coarse.push(...coarseAddressesOf(page, level, span).filter(betterBy(2)));
    if (this.wantsDrafts) this.#needs.sharp.push(...draftAddressesOf(page, level, span).filter(betterBy(1)));
    else this.#needs.sharp.push(missing);
  }

  /** A coarse picture of five screens and, unless the view is zooming, half a sharp one where it may pan to. */
  #wishAhead(page: Page, level: number, view: Span): void {
    const before = this.#lastNeeds?.view ?? view;
    const length = view.to - view.from;
    const widened = (left: bigint, right: bigint): Span =>
      intersection({ from: view.from - left, to: view.to + right }, this.bounds);
    this.#needs.view = view;
    this.#needs.ahead.push(...coarseAddressesOf(page, level, widened(2n * length, 2n * length)));
    if (lengthOf(before) !== lengthOf(view)) return;
    const near = widened(
      view.from > before.from ? 0n : length / 2n,
      view.from < before.from ? 0n : length / 2n,
    );
    this.#needs.ahead.push(...fromTheMiddle(addressesOf(page, level, near), view));
  }

  /** Worst first, and no more than can be seen. `mismatch` is that of the worst; infinite if gaps remain. */
  #standIns(wanted: TileAddress, span: Span): { pieces: Piece[]; mismatch: number } {
    const { page } = wanted;
    const candidates = [...this.#tiles.values()]
      .filter(
        (tile) => tile.page.list === page.list && overlaps(tile.span, span) && sharesPlaces(tile.page, page),
      )
      .sort((a, b) => mismatch(a, wanted) - mismatch(b, wanted));
    const pieces: Piece[] = [];
    let gaps = [span];
    for (const tile of candidates) {
      const isWholePage = holdsPlaces(tile.page, page);
      if (pieces.length >= MOST_STAND_INS && !(isWholePage && contains(tile.span, span))) continue;
      for (const gap of gaps) {
        if (overlaps(gap, tile.span)) pieces.unshift({ tile, span: intersection(gap, tile.span) });
      }
      if (isWholePage) gaps = gaps.flatMap((gap) => without(gap, tile.span));
      if (gaps.length === 0) return { pieces, mismatch: mismatch(tile, wanted) };
    }
    return { pieces, mismatch: Infinity };
  }

  #noteDrawn(tile: Tile): void {
    this.#needs.drawn.add(tile);
    this.#tiles.delete(tile.key);
    this.#tiles.set(tile.key, tile);
  }

  /** Makes room, but never by dropping what the screen shows or has just asked for. */
  #keep(tile: Tile): void {
    if (this.#tiles.has(tile.key)) return;
    this.#tiles.set(tile.key, tile);
    this.#bytes += tile.bytes;
    const { drawn, coarse, sharp } = this.#lastNeeds ?? this.#needs;
    for (const old of this.#tiles.values()) {
      if (this.#bytes <= LIMITS.cachedTileBytes && this.#tiles.size <= MOST_TILES) break;
      if (drawn.has(old) || [...coarse, ...sharp].some(({ key }) => key === old.key)) continue;
      this.#tiles.delete(old.key);
      this.#bytes -= old.bytes;
    }
  }
}
