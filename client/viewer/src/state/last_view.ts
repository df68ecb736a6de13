// A server that is started again prints an address without a view, so the browser remembers the last one.
import { store, storedFields } from '../base/storage';
import { addressOf, viewAt } from './address';
import type { App } from './app';
import { FIRST_VIEW } from './view';

const KEY = `rankscope last view ${location.pathname}`;
const REST_MS = 300;

/** `isWanted` says whether the page was opened by such an address. */
export function followLastView({ session, view }: App, isWanted: boolean): void {
  let shown: string | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const save = (): void => {
    timer = undefined;
    if (shown !== undefined)
      store('localStorage', KEY, JSON.stringify({ trace: shown, address: addressOf(view.value) }));
  };
  view.subscribe(() => (timer ??= setTimeout(save, REST_MS)));
  addEventListener('pagehide', () => timer !== undefined && save());
  session.opened.subscribe(() => {
    if (session.opened.value?.info.preview) return;
    const before = shown;
    shown = session.opened.value?.info.sources.join('\n');
    if (shown === before) return;
    // The view of one trace means nothing in another that has taken its port.
    if (before !== undefined || (isWanted && addressOf(view.value) === addressOf(FIRST_VIEW))) {
      const { trace, address } = storedFields(KEY);
      view.set(viewAt(trace === shown && typeof address === 'string' ? address : ''));
    }
    save();
  });
}
