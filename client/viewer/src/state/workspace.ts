import { upTo } from '../base/lists';
import { Observable, type Store } from '../base/observable';
import { confined, type Span } from '../base/time';
import type { Func } from '../data/context';
import { Trace } from '../data/trace';
import type { TrackList } from '../data/tracks';
import type { Opened } from '../net/session';
import { fittingFlames, flameHeight, type FlameSize, opensAsFlames, WHOLE_FLAMES } from '../timeline/flames';
import { type Block, Layout } from '../timeline/layout';
import { Palette } from '../timeline/palette';
import type { App } from './app';
import { Search } from './search';
import type { View } from './view';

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
  /** Where the last jump led, until the user does something else. The timeline keeps it in sight. */
  target: { readonly track: number; readonly depth: number | undefined } | undefined;
  /** The track that was last pinned only to show it. The next such track takes its place. */
  passingPin: number | undefined;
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
    const { info } = this.trace;
    return this.view.value.expanded ?? (opensAsFlames(info) ? upTo(info.tracks) : []);
  }

  /** The pinned tracks that the trace has. */
  get pins(): readonly number[] {
    return this.view.value.pinned.filter((track) => track < this.trace.info.tracks);
  }

  /** Of the charts in the list. */
  get flameSize(): FlameSize {
    if (this.view.value.expanded) return WHOLE_FLAMES;
    const listed = this.expanded.filter((track) => this.list.placeOf(track) !== undefined);
    return fittingFlames(
      listed.map((track) => this.levelsOf(track)),
      this.rowsHeight,
    );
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

  levelsOf(track: number): number {
    return this.flameLevels.get(track) ?? 1;
  }

  layout(rowHeight = this.view.value.rowHeight): Layout {
    const { list, flameSize } = this;
    const flames = this.expanded.flatMap((track): Block[] => {
      const first = list.placeOf(track);
      return first === undefined
        ? []
        : [{ kind: 'flame', first, count: 1, height: flameHeight(this.levelsOf(track), flameSize) }];
    });
    const folds = this.view.value.folded.map((places): Block => ({
      kind: 'fold',
      ...places,
      height: flameHeight(1),
    }));
    return new Layout(list.count ?? 0, this.rowsHeight, rowHeight, [...folds, ...flames]);
  }
}
