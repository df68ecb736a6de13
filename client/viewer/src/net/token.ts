// The token arrives in the address but must not stay there, or shared links would hold it. It is kept for
// the life of the tab, and other tabs of this browser may ask for it.

const KEY = `rankscope token ${location.pathname}`;
const PATIENCE_MS = 300;

type Note = { ask: true } | { token: string };

const otherTabs = new BroadcastChannel(KEY);

otherTabs.onmessage = ({ data }: MessageEvent<Note>) => {
  const token = sessionStorage.getItem(KEY);
  if ('ask' in data && token !== null) otherTabs.postMessage({ token } satisfies Note);
};

/** A busy tab may answer late, so `use` may be called a second time. */
function askOtherTabs(use: (token: string) => void): void {
  const patience = setTimeout(use, PATIENCE_MS, '');
  const listen = ({ data }: MessageEvent<Note>): void => {
    if (!('token' in data)) return;
    clearTimeout(patience);
    otherTabs.removeEventListener('message', listen);
    if (sessionStorage.getItem(KEY) === null) use(data.token);
  };
  otherTabs.addEventListener('message', listen);
  otherTabs.postMessage({ ask: true } satisfies Note);
}

/** Takes the token out of the address, if it holds one. */
export function takeTokenFromAddress(): string | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const token = fields.get('token');
  if (token === null) return undefined;
  fields.delete('token');
  history.replaceState(null, '', `#${fields.toString()}`);
  return token;
}

/** Calls `use` with the token, at once if this tab has it. It is empty if there is none. */
export function findToken(use: (token: string) => void): void {
  const token = takeTokenFromAddress() ?? sessionStorage.getItem(KEY);
  if (token === null) askOtherTabs(use);
  else use(token);
}

/** Remembers a token for reloads and other tabs. Pass undefined when the server refuses it. */
export function keepToken(token: string | undefined): void {
  if (token) sessionStorage.setItem(KEY, token);
  else sessionStorage.removeItem(KEY);
}

/** People paste either the token or the whole address that the server printed. */
export function tokenIn(pasted: string): string {
  return new URLSearchParams(pasted.split('#')[1]).get('token')?.trim() ?? pasted.trim();
}
