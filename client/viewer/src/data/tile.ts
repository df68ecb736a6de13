// Frames are fetched and kept as tiles: a page of rows over a fixed stretch of time.
import { aligned, keyOf, type Span } from '../base/time';
import type { Context } from './context';
import type { Frame } from './frame';
import type { Selection } from './scope';
import type { Places } from './tracks';

const COLUMN_BITS = 8;
export const TILE_COLUMNS = 1 << COLUMN_BITS;
/** The cells of a coarse tile are 2^this times as long as those of a sharp one. */
const COARSE_LEVELS = 3;
/** A coarse tile merges the rows of a page that has more. */
export const MOST_COARSE_ROWS = 128;

/** Some rows that are fetched together. */
export interface Page extends Places {
  /** Names the list of tracks. Tiles of one list can stand in for each other. */
  readonly list: string;
  /** How many places a row stands for. */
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
  /** The memory that it keeps alive. */
  readonly bytes: number;
}

export type Tile = TileAddress & TileContent;

export const rowsOf = ({ count, stride }: Page): number => Math.ceil(count / stride);

/** The row that stands for a place of the list, or -1. */
export function rowOf({ page, frame }: Tile, place: number): number {
  const offset = place - page.first;
  if (offset < 0 || offset >= page.count) return -1;
  return Math.ceil(((offset + 1) * frame.tracks.length) / page.count) - 1;
}

/** Of the tiles that `span` touches. */
export function addressesOf(page: Page, level: number, span: Span): TileAddress[] {
  const addresses = [];
  const length = 1n << BigInt(level + COLUMN_BITS);
  for (let from = aligned(span, level + COLUMN_BITS).from; from < span.to; from += length) {
    const tileSpan = { from, to: from + length };
    const key = `${keyOf(tileSpan)} ${page.first} ${page.count} ${page.stride} ${page.list}`;
    addresses.push({ key, page, level, span: tileSpan });
  }
  return addresses;
}

/** Merges rows in powers of two, until they are at most `most`. */
function withFewerRows(page: Page, most: number): Page {
  return { ...page, stride: page.stride * 2 ** Math.max(Math.ceil(Math.log2(rowsOf(page) / most)), 0) };
}

/** Of the tiles that give a rough picture of the same for a small part of the cost. */
export function coarseAddressesOf(page: Page, level: number, span: Span): TileAddress[] {
  return addressesOf(withFewerRows(page, MOST_COARSE_ROWS), level + COARSE_LEVELS, span);
}

/** Of tiles with half the resolution, which is enough for a view that is zooming fast. */
export function draftAddressesOf(page: Page, level: number, span: Span): TileAddress[] {
  const rows = Math.max(Math.ceil(rowsOf(page) / 2), MOST_COARSE_ROWS);
  return addressesOf(withFewerRows(page, rows), level + 1, span);
}
