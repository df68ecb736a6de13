// A preview numbers its tracks and times by itself. What the user has chosen in it is carried over to the trace.
import * as tables from 'generated/tables';
import { lengthOf, shifted, type Span, union } from '../base/time';
import { type Selection, selectionOf } from '../data/scope';
import { homeOf } from '../data/trace';
import type { Opened } from '../net/session';
import type { App } from './app';
import type { View } from './view';

/** A view that grows by less than this is hardly seen to move, so it may as well show everything. */
const UNNOTICED_GROWTH = 0.01;

/** What shows the time of `preview` in a trace that opens at `home`. Undefined is all of the trace. */
export function stayingSpan(preview: Span, home: Span): Span | undefined {
  const least = (1 - UNNOTICED_GROWTH) * lengthOf(union(preview, home));
  return Math.min(lengthOf(preview), lengthOf(home)) >= least ? undefined : preview;
}

/** The times of a view on a clock that is `shift` ahead. Its places in the list hold only if that is as long. */
export function carriedTimes(view: View, shift: bigint, hasSameTracks: boolean): Partial<View> {
  const moved = (span: Span): Span => shifted(span, shift);
  return {
    span: view.span && moved(view.span),
    range: view.range && moved(view.range),
    base: view.base && moved(view.base),
    marks: view.marks.map((mark) => ({ ...mark, span: moved(mark.span) })),
    ...(hasSameTracks ? {} : { scroll: 0, folded: [] }),
  };
}

async function tracksOf({ connection }: Opened, selection: Selection) {
  const value = { selection, allowProvisional: true };
  return (await connection.table(tables.tracks, { case: 'tracks', value })).rows;
}

export function followPreview({ session, view, previewSpan }: App): void {
  let preview: { opened: Opened; tracks: ReturnType<typeof tracksOf> } | undefined;
  session.opened.subscribe(() => {
    const opened = session.opened.value;
    const left = preview;
    preview = opened?.info.preview ? { opened, tracks: tracksOf(opened, {}).catch(() => []) } : undefined;
    if (!left || !opened || preview) return;

    const { expanded, pinned } = view.value;
    const before = left.opened.info;
    const shift = before.originNs - opened.info.originNs;
    const carried = carriedTimes(view.value, shift, before.tracks === opened.info.tracks);
    const span = carried.span ?? stayingSpan(shifted(homeOf(before), shift), homeOf(opened.info));
    view.update({ ...carried, span, expanded: expanded && [], pinned: [] });
    previewSpan.set(span);
    const namesakes = async (ids: readonly number[]): Promise<number[]> => {
      const names = (await left.tracks).filter(({ track }) => ids.includes(track)).map(({ name }) => name);
      const found = await Promise.all(names.map((name) => tracksOf(opened, selectionOf(`=${name}`))));
      return found.flatMap((rows, i) => rows.find(({ name }) => name === names[i])?.track ?? []);
    };
    if (!expanded?.length && pinned.length === 0) return;
    void Promise.all([expanded && namesakes(expanded), namesakes(pinned)]).then(
      ([expanded, pinned]) => view.update({ expanded, pinned }),
      () => undefined, // The session reports a lost connection.
    );
  });
}
