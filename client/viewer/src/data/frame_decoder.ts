import { asError } from '../net/connection';
import { bodiesOf } from '../net/envelope';
import { decodeFrame, type Frame } from './frame';

export type Decoded = { frame: Frame } | { error: unknown } | 'started';

/** Decodes frames in a worker. Until that has loaded, which takes round trips, it decodes them in place. */
export class FrameDecoder {
  readonly #worker = new Worker('worker.js');
  readonly #waiting: { resolve: (frame: Frame) => void; reject: (error: Error) => void }[] = [];
  #started = false;

  constructor() {
    this.#worker.onmessage = ({ data }: MessageEvent<Decoded>) => {
      if (data === 'started') this.#started = true;
      else if ('frame' in data) this.#waiting.shift()?.resolve(data.frame);
      else this.#waiting.shift()?.reject(asError(data.error));
    };
  }

  /** Takes over the messages' buffers. */
  async decode(messages: Uint8Array[]): Promise<Frame> {
    if (!this.#started) return decodeFrame(bodiesOf(messages));
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.#worker.postMessage(messages, { transfer: messages.map(({ buffer }) => buffer) });
    });
  }
}
