// What users do to the view, whether by key, pointer or panel.
import { SearchRequest_Goal } from 'proto/queries_pb';
import { clamp } from '../base/geometry';
import { toggled } from '../base/lists';
import {
  between,
  confined,
  contains,
  intersection,
  lengthOf,
  shifted,
  type Span,
  zoomed,
} from '../base/time';
import { exactly } from '../data/scope';
import type { Slot } from '../data/slots';
import type { Places } from '../data/tracks';
import type { Layout } from '../timeline/layout';
import { FIRST_VIEW, type Picked, type View } from './view';
import type { Workspace } from './workspace';

const READABLE_ROW = 16;
/** A picked thing that fills less of the view than this is zoomed in on. */
const SMALLEST_SHARE = 1 / 200;
/** An instant has no length to fit, so each request to zoom to it leaves this much of the view. */
const TOWARDS_AN_INSTANT = 1 / 8;
/** How much of the view a key moves an edge of the selected range. */
const RANGE_STEP = 1 / 20;

/** The pins, or the list below them. */
interface Scrolled {
  readonly isPinned: boolean;
  readonly layout: Layout;
}

/** Evidence and markers give an instant the length of 1 ns. */
const isInstant = (span: Span): boolean => lengthOf(span) <= 1;

const centredOn = (span: Span, shown: Span): Span =>
  shifted(shown, (span.from + span.to - shown.from - shown.to) / 2n);

export function showSpan({ view, trace }: Workspace, span: Span): void {
  view.update({ span: confined(zoomed(span, 1), trace.bounds) });
}

/** Shows `span` with a margin. */
export function fitSpan(workspace: Workspace, span: Span): void {
  showSpan(
    workspace,
    isInstant(span) ? centredOn(span, zoomed(workspace.span, TOWARDS_AN_INSTANT)) : zoomed(span, 1.2),
  );
}

export function showEverything({ view }: Workspace): void {
  view.update({ span: undefined, rowHeight: undefined, scroll: 0 });
}

/** Fits the selected range, or else the picked thing, or else everything. */
export function fit(workspace: Workspace): void {
  const { range, picked } = workspace.view.value;
  const span = range ?? picked?.span;
  if (span) fitSpan(workspace, span);
  else showEverything(workspace);
}

export function scrollTo({ view }: Workspace, { isPinned, layout }: Scrolled, pixels: number): void {
  view.update({ [isPinned ? 'pinScroll' : 'scroll']: layout.confine(pixels) });
}

export function scrollBy(workspace: Workspace, pixels: number, rows: Scrolled): void {
  const { scroll, pinScroll } = workspace.view.value;
  scrollTo(workspace, rows, rows.layout.confine(rows.isPinned ? pinScroll : scroll) + pixels);
}

/** Puts `place`, which may have a fraction, `y` pixels below the top of the rows. */
function arrangeRows(workspace: Workspace, rowHeight: number | undefined, place: number, y: number): void {
  const layout = workspace.layout(rowHeight);
  workspace.view.update({
    rowHeight: layout.rowHeight === layout.fittingHeight ? undefined : layout.rowHeight,
    scroll: layout.confine(layout.topOf(place) - y),
  });
}

/** The track at `y` below the top of the rows stays in place. */
export function zoomRows(workspace: Workspace, factor: number, y = workspace.rowsHeight / 2): void {
  const layout = workspace.layout();
  const place = layout.placeAt(layout.confine(workspace.view.value.scroll) + y);
  arrangeRows(workspace, Number((layout.rowHeight * factor).toPrecision(3)), place, y);
}

export function fitPlaces(workspace: Workspace, { first, count }: Places): void {
  arrangeRows(workspace, Number((workspace.rowsHeight / count).toPrecision(3)), first, 0);
}

/**
 * Makes a track's row readable and brings it on screen, with its calls at `depth`. If it is filtered out or hard to
 * find, it is pinned until another such track is revealed.
 */
export function revealTrack(workspace: Workspace, track: number, depth?: number): void {
  const { view, list, passingPin } = workspace;
  const place = list.placeOf(track);
  workspace.target = { track, depth };
  if (view.value.pinned.includes(track)) return;
  if (place === undefined) {
    workspace.passingPin = track;
    view.update({ pinned: [...view.value.pinned.filter((pin) => pin !== passingPin), track] });
    return;
  }
  view.update({
    folded: view.value.folded.filter(({ first, count }) => place < first || place >= first + count),
  });
  const layout = workspace.layout();
  const y = layout.topOf(place + 0.5) - layout.confine(view.value.scroll);
  const isReadable = layout.rowHeight >= 4;
  if (isReadable && y > 0 && y < workspace.rowsHeight) return;
  arrangeRows(workspace, isReadable ? layout.rowHeight : READABLE_ROW, place, workspace.rowsHeight / 3);
}

/** Moves and zooms as little as will let `span` be seen. */
export function revealSpan(workspace: Workspace, span: Span): void {
  const shown = workspace.span;
  const share = lengthOf(span) / lengthOf(shown);
  if (share > 1) fitSpan(workspace, span);
  else if (!isInstant(span) && share < SMALLEST_SHARE) showSpan(workspace, zoomed(span, 10));
  else if (!contains(shown, span)) showSpan(workspace, centredOn(span, shown));
}

/** Selects the picked thing's time, or else the time on screen. */
export function selectShown(workspace: Workspace): void {
  const { picked } = workspace.view.value;
  selectRange(workspace, picked && !isInstant(picked.span) ? picked.span : workspace.span);
}

/** Moves an edge of the selected range by a step. Without a range, one grows from the middle of the screen. */
export function moveRangeEdge(workspace: Workspace, edge: keyof Span, direction: number): void {
  const { span, view } = workspace;
  const middle = (span.from + span.to) / 2n;
  const range = view.value.range ?? { from: middle, to: middle };
  const moved = range[edge] + BigInt(direction * Math.ceil(lengthOf(span) * RANGE_STEP));
  selectRange(workspace, between(range[edge === 'to' ? 'from' : 'to'], moved));
}

/** Does nothing if none of `span` is in the trace. */
export function selectRange({ view, trace }: Workspace, span: Span): void {
  const range = intersection(span, trace.bounds);
  const { panel } = view.value;
  if (range.from < range.to) view.update({ range, panel: panel === 'details' ? 'profile' : panel });
}

export function pick({ view }: Workspace, picked: Picked): void {
  view.update({ picked, panel: 'details' });
}

export function revealSlot(workspace: Workspace, slot: Slot): void {
  pick(workspace, { kind: 'slot', ...slot });
  revealSpan(workspace, slot.span);
  revealTrack(workspace, slot.track, slot.depth);
}

/** Goes to the next, previous or longest call that the search matches. */
export function goToMatch(workspace: Workspace, goal: SearchRequest_Goal): void {
  const { search, picked } = workspace.view.value;
  if (!search) return;
  const viewStart = { track: 0xffffffff, depth: 0, span: shifted(workspace.span, -1n) };
  const from = picked?.kind === 'slot' ? picked : viewStart;
  const found = workspace.search.find(goal, goal === SearchRequest_Goal.LONGEST ? undefined : from);
  workspace.trace.watch(
    found.then((slot) => {
      if (slot) revealSlot(workspace, slot);
    }),
  );
}

/** Makes one function stand out, or ends that. */
export function toggleHighlight({ view }: Workspace, name: string): void {
  view.update({ search: view.value.search === exactly(name) ? '' : exactly(name) });
}

/** Where something can be seen. Parts that are left out stay as they are. */
export interface Evidence {
  readonly span?: Span;
  readonly tracks?: readonly number[];
  /** Stands for its first track. */
  readonly process?: number;
  readonly function?: string;
}

/** Shows and selects the evidence's time, brings its first track on screen, and pins the others. */
export function jumpTo(workspace: Workspace, { span, tracks = [], process, function: name }: Evidence): void {
  const { view, trace } = workspace;
  const [first, ...others] = tracks;
  if (span) fitSpan(workspace, span);
  if (span && span.from < span.to) view.update({ range: span });
  if (name !== undefined) view.update({ search: exactly(name) });
  // Charts that were fitted to the height are all on screen.
  const isShown = (track: number): boolean =>
    !view.value.expanded && workspace.expanded.includes(track) && workspace.list.placeOf(track) !== undefined;
  const pins = others.filter((track) => !isShown(track));
  if (pins.length > 0) view.update({ pinned: [...new Set([...view.value.pinned, ...pins])] });
  if (first !== undefined) {
    revealTrack(workspace, first);
    if (!workspace.expanded.includes(first)) toggleExpanded(workspace, first);
  } else if (process !== undefined) {
    trace.watch(trace.tracks.firstOf(process).then((found) => jumpTo(workspace, { tracks: found })));
  }
}

export function toggleExpanded(workspace: Workspace, track: number): void {
  workspace.view.update({ expanded: toggled(workspace.expanded, track) });
}

export function expandAlone({ view }: Workspace, track: number): void {
  view.update({ expanded: [track] });
}

export function togglePinned(workspace: Workspace, track: number): void {
  const pinned = toggled(workspace.view.value.pinned, track);
  if (pinned.includes(track)) workspace.target = { track, depth: 0 };
  if (track === workspace.passingPin) workspace.passingPin = undefined;
  workspace.view.update({ pinned });
}

export function toggleFolded({ view }: Workspace, places: Places): void {
  const others = view.value.folded.filter(
    ({ first, count }) => first !== places.first || count !== places.count,
  );
  view.update({ folded: others.length < view.value.folded.length ? others : [...others, places] });
}

/** Places mean something else afterwards, so folds and scrolling start afresh. */
export function rearrange({ view }: Workspace, changes: Partial<Pick<View, 'filter' | 'order'>>): void {
  view.update({ ...changes, folded: [], scroll: 0, rowHeight: undefined });
}

/** Also the tracks that the filter hides. */
export function showAll(workspace: Workspace): void {
  if (workspace.view.value.filter) rearrange(workspace, { filter: '' });
  showEverything(workspace);
}

/** The step after the deepest level is "innermost". */
export function setDepth({ view, trace }: Workspace, depth: number): void {
  const { maxDepth } = trace.info;
  view.update({ depth: depth >= maxDepth ? undefined : clamp(depth, 0, maxDepth) });
}

export function clearSelection({ view }: Workspace): void {
  const { panel } = view.value;
  view.update({
    range: undefined,
    picked: undefined,
    search: '',
    panel: panel === 'details' ? FIRST_VIEW.panel : panel,
  });
}
