/** How a cache tells the timeline that something has arrived or failed. */
export interface Watcher {
  /** Counts `work` as pending until it ends, then asks for a new picture, and reports a failure. */
  watch(work: Promise<unknown>): void;
}

const REFRESH_WHILE_MOVING_MS = 400;

/** The answer to a question that changes with the view. The last answer stands in until the next arrives. */
export class Latest<T> {
  #value: T | undefined;
  #valueKey: string | undefined;
  #askedKey: string | undefined;
  #askedAt = -Infinity;
  #running: AbortController | undefined;

  constructor(private readonly watcher: Watcher & { readonly isBehind: boolean }) {}

  /**
   * `key` names the question. While the view is not `settled`, it is asked only now and then, and never while
   * the rows wait for their frames.
   */
  get(key: string, settled: boolean, load: (signal: AbortSignal) => Promise<T>): T | undefined {
    const due =
      !this.#running && !this.watcher.isBehind && performance.now() - this.#askedAt > REFRESH_WHILE_MOVING_MS;
    if (key !== this.#askedKey && (settled || due)) {
      this.#running?.abort();
      this.#running = undefined;
      this.#askedKey = key;
      this.#askedAt = performance.now();
      if (key !== this.#valueKey) this.watcher.watch(this.#load(key, load));
    }
    return this.#value;
  }

  async #load(key: string, load: (signal: AbortSignal) => Promise<T>): Promise<void> {
    const running = (this.#running = new AbortController());
    try {
      const value = await load(running.signal);
      if (!running.signal.aborted) [this.#value, this.#valueKey] = [value, key];
    } finally {
      if (this.#running === running) this.#running = undefined;
    }
  }
}
