import type { Store } from '../base/observable';
import { addressOf, viewAt } from './address';
import type { View } from './view';

/** Changes closer together than this, or during one drag, are one step for the Back button. */
const GESTURE_GAP_MS = 300;

/** Keeps the view and the browser's address the same. */
export function followAddress(view: Store<View>): void {
  let gesture: ReturnType<typeof setTimeout> | undefined;
  let isPressed = false;
  const changedAddress = (): string | undefined => {
    const address = addressOf(view.value);
    return address === addressOf(viewAt(location.hash)) ? undefined : `#${address}`;
  };
  const endGesture = (): void => {
    gesture = isPressed ? setTimeout(endGesture, GESTURE_GAP_MS) : undefined;
    const address = changedAddress();
    if (address) history.replaceState(null, '', address);
  };
  const load = (): void => {
    clearTimeout(gesture);
    gesture = undefined;
    view.set(viewAt(location.hash));
  };

  load();
  addEventListener('popstate', load);
  addEventListener('beforeunload', endGesture);
  for (const type of ['pointerdown', 'pointerup', 'pointercancel', 'blur']) {
    addEventListener(type, () => (isPressed = type === 'pointerdown'));
  }
  view.subscribe(() => {
    if (gesture === undefined) {
      const address = changedAddress();
      if (!address) return;
      history.pushState(null, '', address);
    }
    clearTimeout(gesture);
    gesture = setTimeout(endGesture, GESTURE_GAP_MS);
  });
}
