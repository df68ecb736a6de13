// Joins the layout with the tiles that are at hand: what each lane of this picture shows.
import { type Box, clamp } from '../base/geometry';
import { groupBy } from '../base/lists';
import type { TimeScale } from '../base/time';
import { onlyTracks } from '../data/scope';
import { MOST_COARSE_ROWS, type Page, rowOf, type Tile } from '../data/tile';
import { type Piece, Sharpness, worse } from '../data/tile_cache';
import type { Places, TrackList } from '../data/tracks';
import type { Workspace } from '../state/workspace';
import { flameHeight, LEVEL_HEIGHT } from './flames';
import { type Block, type Lane, Layout } from './layout';

const SMALLEST_PAGE = 64;
/** With more rows than this, cells are sized by CSS pixels even on a finer display. */
const MOST_FINE_ROWS = 256;
/** With more tracks than this on screen, the list's pages are not fetched. */
const MOST_LISTED = 4096;

/** A tile as it lies on screen. Pixel `left + i` of the plot shows its column `columns[i]`. */
export interface Slice {
  readonly tile: Tile;
  readonly left: number;
  readonly columns: Uint16Array;
  /** The same mapping, as a line. */
  readonly firstColumn: number;
  readonly columnsPerPixel: number;
}

export interface ShownLane extends Lane {
  /** Later ones go on top. */
  readonly slices: readonly Slice[];
  /** The track that it shows, once that is known. */
  readonly track: number | undefined;
}

/** A list of tracks in a box. The pins are one, and scroll by themselves. */
interface Viewport {
  readonly box: Box;
  readonly layout: Layout;
  readonly scroll: number;
  /** Of its flame charts. */
  readonly levelHeight: number;
  readonly isPinned: boolean;
}

/** Lanes that are clipped together. Their tops count from the box's. */
export interface Area extends Viewport {
  readonly lanes: readonly ShownLane[];
  /** The lanes that are flame charts, by their places. */
  readonly flames: ReadonlyMap<number, ShownLane>;
  /** The plot's width in the pixels of slices, which may be finer than CSS pixels. */
  readonly pixels: number;
  readonly sharpness: Sharpness;
}

type PagedLane = Lane & { readonly page: Page; readonly track: number | undefined };

function sliceOf({ tile, span }: Piece, scale: TimeScale, pixels: number): Slice {
  const pixelsPerX = pixels / scale.width;
  const pixelOf = (time: bigint): number => (scale.xOf(time) - scale.left) * pixelsPerX;
  const left = clamp(Math.round(pixelOf(span.from)), 0, pixels);
  const columns = new Uint16Array(clamp(Math.round(pixelOf(span.to)), left, pixels) - left);
  const { from, cellNs } = tile.frame;
  const columnAtStart = Number(scale.span.from - from) / Number(cellNs);
  const columnsPerPixel = scale.nsPerPixel / pixelsPerX / Number(cellNs);
  for (let i = 0; i < columns.length; i++) {
    columns[i] = clamp(columnAtStart + (left + i + 0.5) * columnsPerPixel, 0, tile.frame.columns - 1);
  }
  return { tile, left, columns, firstColumn: columnAtStart + left * columnsPerPixel, columnsPerPixel };
}

/** The track in a lane's row, in the first of the tiles that has that row. */
function shownTrack(lane: Lane, tiles: readonly Tile[]): number | undefined {
  const tile = tiles.find((candidate) => rowOf(candidate, lane.first) >= 0);
  return tile?.frame.tracks[rowOf(tile, lane.first)];
}

function areaOf(workspace: Workspace, scale: TimeScale, viewport: Viewport, paged: PagedLane[]): Area {
  const pixels = Math.round(scale.width * (paged.length > MOST_FINE_ROWS ? 1 : devicePixelRatio));
  // A cell is one to two pixels wide, so none is ever left out.
  const level = Math.max(Math.ceil(Math.log2((scale.nsPerPixel * scale.width) / pixels)), 0);
  const lanes: ShownLane[] = [];
  let sharpness = Sharpness.Sharp;
  for (const [page, lanesOfPage] of groupBy(paged, (lane) => lane.page)) {
    const cover = workspace.trace.tiles.cover(page, level, scale.span);
    const slices = cover.pieces.map((piece) => sliceOf(piece, scale, pixels));
    const finestFirst = slices.map(({ tile }) => tile).sort((a, b) => a.page.stride - b.page.stride);
    sharpness = worse(sharpness, cover.sharpness);
    for (const { kind, first, count, top, height, exactTop, track } of lanesOfPage) {
      const lane = { kind, first, count, top, height, exactTop, slices, track };
      lane.track ??= shownTrack(lane, finestFirst);
      lanes.push(lane);
    }
  }
  const flames = new Map(lanes.filter(({ kind }) => kind === 'flame').map((lane) => [lane.first, lane]));
  return { ...viewport, lanes: lanes.sort((a, b) => a.top - b.top), flames, pixels, sharpness };
}

/** Finds the page of each lane. Pages hold at least a screen of rows, so at most two are needed. */
function pager(list: TrackList, layout: Layout): (lane: Lane) => Page {
  const { stride, rowHeight, viewport, count } = layout;
  const size = stride * Math.max(2 ** Math.ceil(Math.log2(viewport / (rowHeight * stride))), SMALLEST_PAGE);
  const page = ({ first, count }: Places, perRow: number, key: string): Page => ({
    first,
    count,
    stride: perRow,
    list: key,
    selection: list.part({ first, count }),
  });
  // A flame chart must never show a row that stands for its neighbours too.
  const mergesRows = stride > 1 || Math.min(size, count) > MOST_COARSE_ROWS;
  let current: Page | undefined;
  return (lane) => {
    if (lane.kind === 'fold' || (lane.kind === 'flame' && mergesRows)) {
      return page(lane, lane.count, `${lane.first} ${lane.count} of ${list.key}`);
    }
    const first = lane.first - (lane.first % size);
    const places = { first, count: Math.min(size, count - first) };
    if (current?.first !== first) current = page(places, stride, list.key);
    return current;
  };
}

/** The places from the first lane to the last. */
export function placesOf(lanes: readonly Lane[]): Places {
  const [first = 0, last] = [lanes[0]?.first, lanes.at(-1)];
  return { first, count: last ? last.first + last.count - first : 0 };
}

export function scrollingArea(workspace: Workspace, scale: TimeScale, box: Box, layout: Layout): Area {
  const { list } = workspace;
  const scroll = layout.confine(workspace.view.value.scroll);
  const lanes = layout.lanes(scroll);
  const pageOf = pager(list, layout);
  const paged = lanes.map((lane) => {
    const { kind, first, count, top, height, exactTop } = lane;
    const track = count === 1 ? list.peek(first)?.id : undefined;
    return { kind, first, count, top, height, exactTop, page: pageOf(lane), track };
  });
  const { levelHeight } = workspace.flameSize;
  const area = areaOf(workspace, scale, { box, layout, scroll, levelHeight, isPinned: false }, paged);
  // Describing hundreds of tracks costs more than their coarse picture, which goes first.
  const places = placesOf(lanes);
  if (places.count <= (area.sharpness === Sharpness.Blank ? MOST_COARSE_ROWS : MOST_LISTED))
    list.prefetch(places);
  return area;
}

/** `room` is the box that it may fill. */
export function pinnedArea(workspace: Workspace, scale: TimeScale, room: Box): Area {
  const { pins, expanded, view } = workspace;
  const flames = pins.flatMap((track, first): Block[] =>
    expanded.includes(track)
      ? [{ kind: 'flame', first, count: 1, height: flameHeight(workspace.levelsOf(track)) }]
      : [],
  );
  const layout = new Layout(pins.length, room.height, flameHeight(1), flames);
  const scroll = layout.confine(view.value.pinScroll);
  const paged = layout.lanes(scroll).map((lane) => {
    const track = pins[lane.first] ?? 0;
    const page = {
      first: lane.first,
      count: 1,
      stride: 1,
      list: `track ${track}`,
      selection: onlyTracks([track]),
    };
    return { ...lane, page, track };
  });
  const box = { ...room, height: Math.min(layout.height, room.height) };
  return areaOf(workspace, scale, { box, layout, scroll, levelHeight: LEVEL_HEIGHT, isPinned: true }, paged);
}

export function laneAt({ box, lanes }: Area, y: number): ShownLane | undefined {
  if (y < box.top || y >= box.top + box.height) return undefined;
  return lanes.find(({ top, height }) => y < box.top + top + height);
}
