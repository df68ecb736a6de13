// Decodes frames away from the main thread, in the order in which they are posted.
import { decodeFrame } from './data/frame';
import type { Decoded } from './data/frame_decoder';
import { bodiesOf } from './net/envelope';

self.onmessage = ({ data }: MessageEvent<Uint8Array[]>) => {
  try {
    const frame = decodeFrame(bodiesOf(data));
    self.postMessage({ frame } satisfies Decoded, { transfer: [frame.cells.buffer, frame.tracks.buffer] });
  } catch (error) {
    self.postMessage({ error } satisfies Decoded);
  }
};
self.postMessage('started' satisfies Decoded);
