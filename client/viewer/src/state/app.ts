import { Observable, Store } from '../base/observable';
import type { Span } from '../base/time';
import { FrameDecoder } from '../data/frame_decoder';
import { Session } from '../net/session';
import { addressOf, viewAt } from './address';
import { loadPreferences } from './preferences';
import { followTheme } from './theme';
import { FIRST_VIEW } from './view';

export interface Notice {
  readonly text: string;
  readonly isError?: boolean;
}

/** What lives as long as the page, through any number of connections. */
export class App {
  /** A preview has other tracks and times than those that an address names. */
  readonly session = new Session(() => addressOf(viewAt(location.hash)) === addressOf(FIRST_VIEW));
  readonly decoder = new FrameDecoder();
  readonly view = new Store(FIRST_VIEW);
  readonly preferences = loadPreferences();
  readonly theme = followTheme(this.preferences);
  readonly notice = new Observable<Notice | undefined>(undefined);
  /** The time that was on screen when the whole trace took the place of its preview. */
  readonly previewSpan = new Observable<Span | undefined>(undefined);
  readonly showsHelp = new Observable(false);
}
