import assert from 'node:assert/strict';
import { test } from 'node:test';
import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { ReplySchema, RequestSchema } from 'proto/rankscope_pb';
import { Connection } from 'viewer/src/net/connection';
import { LIMITS } from 'viewer/src/net/limits';

Object.assign(globalThis, { WebSocket: { CONNECTING: 0 } }); // Node.js 18 has none.

/** Asks a server that answers with `count` replies, each with a body of `size` bytes. */
function askForReplies(count: number, size: number) {
  const requests: (string | undefined)[] = [];
  const send = (request: Uint8Array) => requests.push(fromBinary(RequestSchema, request).body.case);
  const socket = { send } as unknown as WebSocket;
  const answer = new Connection(socket).exchange({ case: 'info', value: {} });
  const body = { case: 'compressed', value: new Uint8Array(size) } as const;
  const reply = (last: boolean) => toBinary(ReplySchema, create(ReplySchema, { id: 1n, last, body })).buffer;
  const more = reply(false);
  for (let sent = 1; sent <= count; sent++) {
    socket.onmessage?.({ data: sent < count ? more : reply(true) } as MessageEvent);
  }
  return { answer, requests };
}

const MIB = 1 << 20;

for (const [what, allowed, size] of [
  ['bytes', LIMITS.answerBytes / MIB - 1, MIB],
  ['replies', LIMITS.answerReplies, 0],
] as const) {
  test(`an answer of too many ${what} is refused and cancelled`, async () => {
    assert.equal((await askForReplies(allowed, size).answer).length, allowed);
    const { answer, requests } = askForReplies(allowed + 1, size);
    await assert.rejects(answer, new RegExp(`limit of \\d+ ${what} in an answer`));
    assert.deepEqual(requests, ['info', 'cancel']);
  });
}
