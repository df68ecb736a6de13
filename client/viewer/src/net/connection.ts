import { create, fromBinary, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import { Failure_Code, type Info, type Progress, ReplySchema, RequestSchema } from 'proto/rankscope_pb';
import { bodiesOf, peek, type ReplyBody } from './envelope';
import { checkLimit, LIMITS } from './limits';
import { readReport, readTable, type ReportSpec, type Table, type TableSpec } from './table';

/** Such as `{ case: 'profile', value: { window } }`. */
export type Query = NonNullable<MessageInitShape<typeof RequestSchema>['body']>;

const limitOf = ({ value }: Query): bigint | undefined =>
  value && 'limit' in value ? value.limit : undefined;

export const unlimited = (query: Query): Query =>
  ({ ...query, value: { ...query.value, limit: undefined } }) as Query;

export interface AskOptions {
  signal?: AbortSignal;
  /** Ask about the server's baseline trace. */
  baseline?: boolean;
  /** For `info`: accept a preview. */
  preview?: boolean;
  onProgress?: (progress: Progress) => void;
}

export const NO_ANSWER = 'The server does not answer.';

export class RequestError extends Error {
  constructor(
    readonly code: Failure_Code,
    message: string,
  ) {
    super(message);
  }
}

/** The request was given up or its connection ended, which needs no report of its own. */
export class Interrupted extends Error {}

export const asError = (thrown: unknown): Error =>
  thrown instanceof Error ? thrown : new Error(String(thrown));

export const batchesIn = (bodies: readonly ReplyBody[]) =>
  bodies.flatMap((body) => (body.case === 'table' ? [body.value] : []));

interface Exchange {
  readonly messages: Uint8Array[];
  bytes: number;
  readonly options: AskOptions;
  readonly resolve: (messages: Uint8Array[]) => void;
  readonly reject: (error: Error) => void;
}

/** Pipelined requests over one WebSocket. They may be made before it has opened. */
export class Connection {
  /** Settles, with the reason, when the connection has ended. */
  readonly ended: Promise<Error>;
  /** How many have arrived. */
  replies = 0;
  readonly #socket: WebSocket;
  readonly #running = new Map<bigint, Exchange>();
  readonly #unsent: Uint8Array[] = [];
  #nextId = 1n;
  /** The latest description was of a preview, so that pictures and tracks are asked of that. */
  #showsPreview = false;
  #endReason: Error | undefined;
  #announceEnd: (reason: Error) => void = () => undefined;

  constructor(socket: WebSocket) {
    this.ended = new Promise((resolve) => (this.#announceEnd = resolve));
    this.#socket = socket;
    this.#socket.binaryType = 'arraybuffer';
    this.#socket.onopen = () => {
      for (const request of this.#unsent.splice(0)) this.#socket.send(request);
    };
    this.#socket.onclose = () => {
      this.close();
    };
    this.#socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      try {
        this.#receive(new Uint8Array(data));
      } catch (error) {
        this.close(asError(error));
      }
    };
  }

  close(reason: Error = new Interrupted(NO_ANSWER)): void {
    this.#endReason ??= reason;
    this.#socket.close();
    for (const exchange of this.#running.values()) exchange.reject(this.#endReason);
    this.#running.clear();
    this.#announceEnd(this.#endReason);
  }

  /** The replies to a request, still encoded. */
  exchange(query: Query, options: AskOptions = {}): Promise<Uint8Array[]> {
    if (this.#endReason ?? options.signal?.aborted) return Promise.reject(new Interrupted('Not connected.'));
    const id = this.#send(query, options);
    const cancel = (): void => {
      this.#cancel(id, new Interrupted('Cancelled.'));
    };
    options.signal?.addEventListener('abort', cancel);
    return new Promise<Uint8Array[]>((resolve, reject) => {
      this.#running.set(id, { messages: [], bytes: 0, options, resolve, reject });
    }).finally(() => options.signal?.removeEventListener('abort', cancel));
  }

  async bodies(query: Query, options?: AskOptions): Promise<ReplyBody[]> {
    const bodies = [...bodiesOf(await this.exchange(query, options))];
    for (const body of bodies) {
      if (body.case === 'failure') throw new RequestError(body.value.code, body.value.message);
    }
    return bodies;
  }

  /** For queries that are answered by one table. */
  async table<Row>(spec: TableSpec<Row>, query: Query, options?: AskOptions): Promise<Table<Row>> {
    return readTable(spec, batchesIn(await this.bodies(query, options)), limitOf(query));
  }

  /** For queries that are answered by several. */
  async report<Report>(spec: ReportSpec<Report>, query: Query, options?: AskOptions): Promise<Report> {
    return readReport(spec, batchesIn(await this.bodies(query, options)), limitOf(query));
  }

  async info(value: { allowProvisional?: boolean }, options?: AskOptions): Promise<Info> {
    const bodies = await this.bodies({ case: 'info', value }, options);
    const info = bodies.find((body) => body.case === 'info')?.value;
    if (!info) throw new Error('The server did not describe its trace.');
    if (!options?.baseline) this.#showsPreview = info.preview;
    return info;
  }

  #send(body: Query, { baseline = false, preview = this.#showsPreview }: AskOptions = {}): bigint {
    const id = this.#nextId++;
    const request = toBinary(RequestSchema, create(RequestSchema, { id, baseline, preview, body }));
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#unsent.push(request);
    else this.#socket.send(request);
    return id;
  }

  #cancel(id: bigint, reason: Error): void {
    const exchange = this.#running.get(id);
    if (!exchange) return;
    this.#running.delete(id);
    this.#send({ case: 'cancel', value: { request: id } });
    exchange.reject(reason);
  }

  #receive(message: Uint8Array): void {
    this.replies++;
    const { id, last, isData } = peek(message);
    const exchange = this.#running.get(id);
    if (isData) {
      if (exchange) this.#collect(id, exchange, message);
    } else {
      const { body } = fromBinary(ReplySchema, message);
      if (body.case === 'progress') exchange?.options.onProgress?.(body.value);
      if (body.case === 'failure') {
        const error = new RequestError(body.value.code, body.value.message);
        if (id === 0n || error.code === Failure_Code.DENIED) this.close(error);
        exchange?.reject(error);
      }
    }
    if (last && this.#running.delete(id)) exchange?.resolve(exchange.messages);
  }

  #collect(id: bigint, exchange: Exchange, message: Uint8Array): void {
    try {
      checkLimit((exchange.bytes += message.length), LIMITS.answerBytes, 'bytes in an answer');
      checkLimit(exchange.messages.push(message), LIMITS.answerReplies, 'replies in an answer');
    } catch (error) {
      this.#cancel(id, asError(error));
    }
  }
}
