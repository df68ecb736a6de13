import { Observable, Store } from '../base/observable';
import { FrameDecoder } from '../data/frame_decoder';
import { Session } from '../net/session';
import { loadPreferences } from './preferences';
import { followTheme } from './theme';
import { FIRST_VIEW } from './view';

export interface Notice {
  readonly text: string;
  readonly isError?: boolean;
}

/** What lives as long as the page, through any number of connections. */
export class App {
  readonly session = new Session();
  readonly decoder = new FrameDecoder();
  readonly view = new Store(FIRST_VIEW);
  readonly preferences = loadPreferences();
  readonly theme = followTheme(this.preferences);
  readonly notice = new Observable<Notice | undefined>(undefined);
  readonly showsHelp = new Observable(false);
}
