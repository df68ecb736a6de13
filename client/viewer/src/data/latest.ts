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
  /** Since it was last asked, or since the view began to move. */
  #waitingSince = -Infinity;
  #wasSettled = false;
  #running: AbortController | undefined;

  constructor(private readonly watcher: Watcher & { readonly isBehind: boolean }) {}

  /**
   * `key` names the question. While the view is not `settled`, it is asked only now and then: never
   * during a short gesture, and never while the rows wait for their frames.
   */
  get(key: string, settled: boolean, load: (signal: AbortSignal) => Promise<T>): T | undefined {
    const now = performance.now();
    if (this.#wasSettled) this.#waitingSince = now;
    this.#wasSettled = settled;
    const due =
      !this.#running && !this.watcher.isBehind && now - this.#waitingSince > REFRESH_WHILE_MOVING_MS;
    if (key !== this.#askedKey && (settled || due)) {
      this.#running?.abort();
      this.#running = undefined;
      this.#askedKey = key;
      this.#waitingSince = now;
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
