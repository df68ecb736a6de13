import { asError, Interrupted } from '../net/connection';
import { bodiesOf } from '../net/envelope';
import { decodeFrame, type Frame } from './frame';

export type Decoded = { frame: Frame } | { error: unknown } | 'started';

interface Job {
  readonly messages: Uint8Array[];
  readonly signal: AbortSignal;
  readonly resolve: (frame: Frame) => void;
  readonly reject: (error: Error) => void;
}

/** One at work and one to follow at once. The others stay here, where they can still be given up. */
const MOST_POSTED = 2;

/**
 * Decodes frames in a worker. Until that has loaded, which takes round trips, it decodes them in place. It is
 * started when the first frame is there, so that loading it does not hold up the first picture.
 */
export class FrameDecoder {
  #worker: Worker | undefined;
  readonly #waiting: Job[] = [];
  readonly #posted: Job[] = [];
  #started = false;

  /** Takes over the messages' buffers. */
  async decode(messages: Uint8Array[], signal: AbortSignal): Promise<Frame> {
    this.#worker ??= this.#newWorker();
    if (!this.#started) return decodeFrame(bodiesOf(messages));
    return new Promise((resolve, reject) => {
      this.#waiting.push({ messages, signal, resolve, reject });
      this.#post();
    });
  }

  #newWorker(): Worker {
    const worker = new Worker('worker.js');
    worker.onmessage = ({ data }: MessageEvent<Decoded>) => {
      if (data === 'started') this.#started = true;
      else if ('frame' in data) this.#posted.shift()?.resolve(data.frame);
      else this.#posted.shift()?.reject(asError(data.error));
      this.#post();
    };
    return worker;
  }

  #post(): void {
    while (this.#posted.length < MOST_POSTED) {
      const job = this.#waiting.shift();
      if (!job) return;
      if (job.signal.aborted) {
        job.reject(new Interrupted('Cancelled.'));
        continue;
      }
      this.#posted.push(job);
      this.#worker?.postMessage(job.messages, { transfer: job.messages.map(({ buffer }) => buffer) });
    }
  }
}
