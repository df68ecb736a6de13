import { Failure_Code, type Info, type Progress } from 'proto/rankscope_pb';
import { Observable } from '../base/observable';
import { asError, Connection, RequestError } from './connection';
import { openSocket } from './socket';
import { keepToken } from './token';

const PROTOCOL = 1;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;

export type Status =
  | { readonly kind: 'connecting' | 'ready' }
  | { readonly kind: 'opening'; readonly progress: Progress }
  | { readonly kind: 'denied'; readonly hadToken: boolean }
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
  /** Replaced when the index is complete, and after each reconnection. */
  readonly opened = new Observable<Opened | undefined>(undefined);
  #connection: Connection | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #retryMs = FIRST_RETRY_MS;

  connect(token: string): void {
    clearTimeout(this.#retry);
    this.#connection?.close();
    const connection = (this.#connection = new Connection(openSocket()));
    keepToken(token);
    void this.#open(connection, token)
      .then(() => connection.ended, asError)
      .then((reason) => {
        if (connection === this.#connection) this.#handleEnd(reason, token);
        connection.close();
      });
  }

  async #open(connection: Connection, token: string): Promise<void> {
    const hello = { protocol: PROTOCOL, token, client: 'rankscope viewer' };
    const [greeting, info] = await Promise.all([
      connection.bodies({ case: 'hello', value: hello }),
      this.#askInfo(connection, true),
    ]);
    const features = greeting.find((body) => body.case === 'welcome')?.value.features ?? [];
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
    return connection.info({ allowProvisional }, { onProgress });
  }

  #handleEnd(reason: Error, token: string): void {
    const code = reason instanceof RequestError ? reason.code : Failure_Code.UNAVAILABLE;
    if (code === Failure_Code.DENIED) {
      keepToken(undefined);
      this.status.set({ kind: 'denied', hadToken: token !== '' });
    } else if (code === Failure_Code.UNAVAILABLE || code === Failure_Code.CANCELLED) {
      this.status.set({ kind: 'lost', reason: reason.message });
      this.#retry = setTimeout(this.connect.bind(this, token), this.#retryMs);
      this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    } else {
      this.status.set({ kind: 'failed', reason: reason.message });
    }
  }
}
