import { fromBinary } from '@bufbuild/protobuf';
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { decompress } from 'fzstd';
import { type Reply, ReplySchema } from 'proto/rankscope_pb';
import { checkLimit, LIMITS } from './limits';

export type ReplyBody = Reply['body'];

export interface Envelope {
  id: bigint;
  last: boolean;
  /** False for failures and progress, which the connection itself deals with. */
  isData: boolean;
}

/** Reads what is needed to route a Reply, without the cost of decoding its body. */
export function peek(message: Uint8Array): Envelope {
  const { field } = ReplySchema;
  const envelope = { id: 0n, last: false, isData: true };
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === field.id.number) envelope.id = BigInt(reader.uint64());
    else if (number === field.last.number) envelope.last = reader.bool();
    else reader.skip(type, number);
    if (number === field.failure.number || number === field.progress.number) envelope.isData = false;
  }
  return envelope;
}

/** The content size that a zstd frame declares (RFC 8878, section 3.1.1.1). */
function declaredSize(frame: Uint8Array): number {
  const descriptor = frame[4] ?? 0;
  const singleSegment = (descriptor >> 5) & 1;
  const length = [singleSegment, 2, 4, 8][descriptor >> 6] ?? 0;
  if (length === 0) throw new Error('The server sent compressed data without its size.');
  const start = 6 - singleSegment + ([0, 1, 2, 4][descriptor & 3] ?? 0);
  const size = frame.subarray(start, start + length).reduceRight((value, byte) => value * 256 + byte, 0);
  return length === 2 ? size + 256 : size;
}

/** The bodies of the replies to one request, decompressed. */
export function* bodiesOf(messages: readonly Uint8Array[]): Generator<ReplyBody> {
  let bytes = 0;
  for (const message of messages) {
    const { body } = fromBinary(ReplySchema, message);
    if (body.case !== 'compressed') {
      yield body;
      continue;
    }
    const size = declaredSize(body.value);
    checkLimit((bytes += size), LIMITS.answerBytes, 'bytes in an answer');
    // Our own buffer bounds what fzstd allocates. It compares that with a number, which without `valueOf`
    // would turn all its bytes into text and take longer than decompressing.
    const content = Object.assign(new Uint8Array(size), { valueOf: () => 0 });
    decompress(body.value, content);
    yield fromBinary(ReplySchema, content).body;
  }
}
