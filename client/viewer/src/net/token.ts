// The token arrives in the address but must not stay there, or shared links would hold it. It is kept for
// the life of the tab, and shared with the other tabs that this browser has from the same server.
import { store, stored } from '../base/storage';

const KEY = `rankscope token ${location.pathname}`;

type Note = { ask: true } | { token: string };

/** Firefox refuses a channel where it refuses storage. */
function openChannel(): BroadcastChannel | undefined {
  try {
    return new BroadcastChannel(KEY);
  } catch {
    return undefined;
  }
}

/** Holds the token that the server last accepted. */
export class TokenKeeper {
  readonly #otherTabs = openChannel();
  #token = stored('sessionStorage', KEY);

  /** `onShared` gets what other tabs answer when asked, and the new token of one that has just connected. */
  constructor(onShared: (token: string) => void) {
    this.#otherTabs?.addEventListener('message', ({ data }: MessageEvent<Note>) => {
      if ('token' in data) onShared(data.token);
      else this.#share();
    });
  }

  get token(): string | undefined {
    return this.#token;
  }

  /** Undefined forgets it. */
  keep(token: string | undefined): void {
    if (token === this.#token) return;
    store('sessionStorage', KEY, (this.#token = token));
    this.#share();
  }

  askOtherTabs(): void {
    this.#otherTabs?.postMessage({ ask: true } satisfies Note);
  }

  #share(): void {
    if (this.#token !== undefined) this.#otherTabs?.postMessage({ token: this.#token } satisfies Note);
  }
}

/**
 * Takes the token out of the address, if it holds one. The address that the server prints is bare: it names no
 * view, and so `present`, the address of the view on screen, stays.
 */
export function takeTokenFromAddress(present = ''): { token: string; isBare: boolean } | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const token = fields.get('token');
  if (token === null) return undefined;
  const isBare = !location.hash.includes('&');
  fields.delete('token');
  history.replaceState(null, '', `#${isBare ? present : fields.toString()}`);
  return { token, isBare };
}
