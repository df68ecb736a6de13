import { Interrupted } from '../net/connection';
import type { Watcher } from './latest';
import { rowsOf, type TileAddress } from './tile';

/** One at the server, one on its way and one being decoded: so many never wait for each other. */
const PIPELINE = 3;
/** About what decoding a row of a tile takes on a slow machine. */
const PAUSE_MS_PER_ROW = 0.02;

export interface Wishes {
  /** These go first, and have a head start. */
  readonly coarse: readonly TileAddress[];
  readonly others: readonly TileAddress[];
  readonly mostRunning: number;
}

/**
 * Fetches tiles in order, and no faster than they can be decoded. Sent all at once, they would all end last,
 * and be paid for even if the view had moved on. It does not wait for answers, so a far server costs one round trip.
 */
export class TileQueue {
  readonly #running = new Map<string, AbortController>();
  readonly #failed = new Set<string>();
  #waiting: TileAddress[] = [];
  #coarseKeys = new Set<string>();
  #mostRunning = 0;
  #last: { address: TileAddress; sentAt: number } | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly fetch: (address: TileAddress, signal: AbortSignal) => Promise<void>,
    private readonly watcher: Watcher,
    private readonly headStartMs: number,
  ) {}

  /** Such a tile is not asked for again. */
  hasFailed({ key }: TileAddress): boolean {
    return this.#failed.has(key);
  }

  /** Replaces the wishes, and cancels the requests that are not among them. */
  want({ coarse, others, mostRunning }: Wishes): void {
    const wanted = new Map([...coarse, ...others].map((address) => [address.key, address]));
    for (const [key, running] of this.#running) {
      if (wanted.delete(key)) continue;
      running.abort();
      this.#running.delete(key);
    }
    this.#waiting = [...wanted.values()];
    this.#coarseKeys = new Set(coarse.map(({ key }) => key));
    this.#mostRunning = mostRunning;
    this.#sendDue();
  }

  #sendDue(): void {
    clearTimeout(this.#timer);
    while (this.#waiting[0] && this.#running.size < this.#mostRunning) {
      const next = this.#waiting[0];
      const delay = this.#delayOf(next);
      if (delay >= 1) {
        this.#timer = setTimeout(() => this.#sendDue(), delay);
        return;
      }
      this.#waiting.shift();
      this.#last = { address: next, sentAt: performance.now() };
      this.watcher.watch(this.#run(next));
    }
  }

  #delayOf(next: TileAddress): number {
    if (!this.#last || this.#running.size === 0) return 0;
    const { address, sentAt } = this.#last;
    const followsCoarse = this.#coarseKeys.has(address.key) && !this.#coarseKeys.has(next.key);
    const pause = this.#running.size < PIPELINE ? 0 : rowsOf(address.page) * PAUSE_MS_PER_ROW;
    return sentAt + (followsCoarse ? this.headStartMs : pause) - performance.now();
  }

  async #run(address: TileAddress): Promise<void> {
    const running = new AbortController();
    this.#running.set(address.key, running);
    try {
      await this.fetch(address, running.signal);
    } catch (error) {
      if (!(error instanceof Interrupted && running.signal.aborted)) this.#failed.add(address.key);
      throw error;
    } finally {
      if (this.#running.get(address.key) === running) this.#running.delete(address.key);
      this.#sendDue();
    }
  }
}
