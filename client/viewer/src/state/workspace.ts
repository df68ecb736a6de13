import { upTo } from '../base/lists';
import { Observable, type Store } from '../base/observable';
import { confined, type Span } from '../base/time';
import type { Func } from '../data/context';
import { Trace } from '../data/trace';
import type { TrackList } from '../data/tracks';
import type { Opened } from '../net/session';
import { type Block, flameHeight, Layout } from '../timeline/layout';
import { Palette } from '../timeline/palette';
import type { App } from './app';
import { Search } from './search';
import type { View } from './view';

/** A trace opens as flame charts if they have about this many levels in all. */
const LEVELS_AT_FIRST = 40;

/** One open trace and the user's view of it. Panels, painters and input all work through this. */
export class Workspace {
  readonly trace: Trace;
  readonly view: Store<View>;
  readonly search: Search;
  /** The functions in the picture, those with most pixels first. */
  readonly shownFunctions = new Observable<readonly Func[]>([]);
  /** The deepest stack seen so far on each expanded track. */
  readonly flameLevels = new Map<number, number>();
  /** Of the rows that scroll. The timeline keeps it up to date. */
  rowsHeight = 600;
  #palette: Palette | undefined;

  constructor(
    readonly app: App,
    opened: Opened,
  ) {
    this.view = app.view;
    this.trace = new Trace(opened, app.decoder, ({ message }) => {
      app.notice.set({ text: message, isError: true });
    });
    this.search = new Search(this.trace, this.view);
  }

  /** The time on screen. */
  get span(): Span {
    const { span } = this.view.value;
    return span ? confined(span, this.trace.bounds) : this.trace.home;
  }

  get list(): TrackList {
    return this.trace.list(this.view.value);
  }

  get expanded(): readonly number[] {
    const { tracks, maxDepth } = this.trace.info;
    const fits = maxDepth > 1 && (tracks <= 2 || tracks * maxDepth <= LEVELS_AT_FIRST);
    return this.view.value.expanded ?? (fits ? upTo(tracks) : []);
  }

  /** The same object for as long as the colours stay the same. */
  get palette(): Palette {
    const { coloring, depth } = this.view.value;
    const { colors, fileColors } = this.app.preferences.value;
    const matches = this.search.matches.value?.functions;
    const style = { coloring, depth, colors, fileColors, matches, theme: this.app.theme.value };
    if (!this.#palette?.hasStyle(style)) this.#palette = new Palette(style);
    return this.#palette;
  }

  flameHeightOf(track: number): number {
    return flameHeight(this.flameLevels.get(track) ?? 1);
  }

  layout(rowHeight = this.view.value.rowHeight): Layout {
    const { list } = this;
    const flames = this.expanded.flatMap((track): Block[] => {
      const first = list.placeOf(track);
      return first === undefined
        ? []
        : [{ kind: 'flame', first, count: 1, height: this.flameHeightOf(track) }];
    });
    const folds = this.view.value.folded.map((places): Block => ({
      kind: 'fold',
      ...places,
      height: flameHeight(1),
    }));
    return new Layout(list.count ?? 0, this.rowsHeight, rowHeight, [...folds, ...flames]);
  }
}
