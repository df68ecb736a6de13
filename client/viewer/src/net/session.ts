import { Failure_Code, type Info, type Progress } from 'proto/rankscope_pb';
import { Observable } from '../base/observable';
import { asError, Connection, NO_ANSWER, RequestError } from './connection';
import { watchSilence } from './silence';
import { openSocket } from './socket';
import { TokenKeeper } from './token';

const PROTOCOL = 1;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
/** How long other tabs get to offer a token before the user is asked. A later offer is still taken. */
const OTHER_TABS_MS = 300;

/** An outdated token is one that a server at this address has accepted before. */
export type TokenFault = 'missing' | 'wrong' | 'outdated';

export type Status =
  | { readonly kind: 'connecting' | 'ready' }
  | { readonly kind: 'opening'; readonly progress: Progress }
  | { readonly kind: 'denied'; readonly fault: TokenFault }
  | { readonly kind: 'lost' | 'failed'; readonly reason: string };

/** A trace that a server has opened. */
export interface Opened {
  readonly connection: Connection;
  readonly info: Info;
  /** The names of the requests that the server answers. */
  readonly features: readonly string[];
}

/** Keeps a connection to the server that sent this page, and makes a new one when it is lost. */
export class Session {
  readonly status = new Observable<Status>({ kind: 'connecting' });
  /** Replaced when the import is complete, and after each reconnection. */
  readonly opened = new Observable<Opened | undefined>(undefined);
  readonly #keeper = new TokenKeeper((token) => this.#refused.has(token) || this.offer([token]));
  /** The one in use, and then those to try if the server refuses it. */
  #tokens = this.#keeper.token === undefined ? [] : [this.#keeper.token];
  readonly #refused = new Set<string>();
  #fault: TokenFault = 'missing';
  #connection: Connection | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #retryMs = FIRST_RETRY_MS;

  constructor(private readonly acceptsPreview: () => boolean) {}

  /** Connects with the first of these that the server accepts. A connection that is there is left alone. */
  offer(tokens: readonly string[]): void {
    const inUse = this.#connection ? this.#tokens.slice(0, 1) : [];
    this.#tokens = [...new Set([...inUse, ...tokens, ...this.#tokens])];
    if (!this.#connection) this.#connect();
  }

  #connect(): void {
    clearTimeout(this.#timer);
    const [token] = this.#tokens;
    if (token === undefined) {
      this.#keeper.askOtherTabs();
      this.#timer = setTimeout(() => this.status.set({ kind: 'denied', fault: this.#fault }), OTHER_TABS_MS);
      return;
    }
    const connection = (this.#connection = new Connection(openSocket()));
    this.#watch(connection);
    void this.#open(connection, token)
      .then(() => connection.ended, asError)
      .then((reason) => {
        connection.close();
        this.#connection = undefined;
        this.#handleEnd(reason, token);
      });
  }

  #watch(connection: Connection): void {
    const silent: Status = { kind: 'lost', reason: NO_ANSWER };
    let before: Status = silent;
    watchSilence(connection, (isSilent) => {
      if (isSilent) before = this.status.value;
      if (isSilent || this.status.value === silent) this.status.set(isSilent ? silent : before);
    });
  }

  async #open(connection: Connection, token: string): Promise<void> {
    const hello = { protocol: PROTOCOL, token, client: 'rankscope viewer' };
    const greet = async () => {
      const greeting = await connection.bodies({ case: 'hello', value: hello });
      this.#keeper.keep(token);
      return greeting.find((body) => body.case === 'welcome')?.value.features ?? [];
    };
    const [features, info] = await Promise.all([greet(), this.#askInfo(connection, true)]);
    this.#retryMs = FIRST_RETRY_MS;
    this.opened.set({ connection, info, features });
    if (info.provisional) {
      if (this.status.value.kind !== 'opening') this.status.set({ kind: 'connecting' });
      this.opened.set({ connection, info: await this.#askInfo(connection, false), features });
    }
    this.status.set({ kind: 'ready' });
  }

  #askInfo(connection: Connection, allowProvisional: boolean): Promise<Info> {
    const onProgress = (progress: Progress): void => {
      this.status.set({ kind: 'opening', progress });
    };
    const preview = allowProvisional && this.acceptsPreview();
    return connection.info({ allowProvisional }, { onProgress, preview });
  }

  #handleEnd(reason: Error, token: string): void {
    const code = reason instanceof RequestError ? reason.code : Failure_Code.UNAVAILABLE;
    if (code === Failure_Code.DENIED) {
      this.#fault = token === this.#keeper.token ? 'outdated' : 'wrong';
      if (this.#fault === 'outdated') this.#keeper.keep(undefined);
      this.#refused.add(token);
      this.#tokens.shift();
      this.#connect();
    } else if (code === Failure_Code.UNAVAILABLE || code === Failure_Code.CANCELLED) {
      this.status.set({ kind: 'lost', reason: reason.message });
      this.#timer = setTimeout(() => this.#connect(), this.#retryMs);
      this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    } else {
      this.status.set({ kind: 'failed', reason: reason.message });
    }
  }
}
