import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as turn } from 'node:timers/promises';
import { rowOf, Sharpness, type TileAddress, TileCache, type TileContent } from 'viewer/src/data/tiles';
import { LIMITS } from 'viewer/src/net/limits';

const PAGE = { list: 'all', first: 10, count: 7, rows: 3, stride: 3, selection: {} };

function contentOf({ span, level }: TileAddress, cells = 1): TileContent {
  const frame = { from: span.from, cellNs: 1n << BigInt(level), columns: 256, contextIds: [0] };
  return {
    frame: { ...frame, tracks: new Uint32Array(PAGE.rows), cells: new Uint32Array(cells) },
    contexts: [],
  };
}

/** A cache whose requests are answered when the test says so. */
function cacheWithRequests() {
  const requests: { address: TileAddress; signal: AbortSignal; answer: (cells?: number) => void }[] = [];
  const load = (address: TileAddress, signal: AbortSignal) =>
    new Promise<TileContent>((resolve) => {
      requests.push({ address, signal, answer: (cells) => resolve(contentOf(address, cells)) });
    });
  const cache = new TileCache({ from: 0n, to: 1n << 40n }, load, { watch: () => undefined });
  const look = (from: bigint): Sharpness => {
    const { sharpness } = cache.cover(PAGE, 0, { from, to: from + 512n });
    cache.fetchWanted();
    return sharpness;
  };
  return { requests, look };
}

test('a coarse tile is asked for first, and stands in until the sharp ones come', async () => {
  const { requests, look } = cacheWithRequests();
  assert.equal(look(0n), Sharpness.Blank);
  assert.deepEqual(
    requests.map(({ address }) => address.level),
    [3, 0, 0],
  );
  requests[0]?.answer();
  await turn();
  assert.equal(look(0n), Sharpness.Coarse);
  for (const { answer } of requests) answer();
  await turn();
  assert.equal(look(0n), Sharpness.Sharp);
  assert.deepEqual(
    requests.slice(3).map(({ address }) => address.span.from),
    [512n],
    'then it fetches ahead',
  );
});

test('requests for a view that has gone are cancelled', () => {
  const { requests, look } = cacheWithRequests();
  look(0n);
  look(1n << 30n);
  assert.deepEqual(
    requests.map(({ signal }) => signal.aborted),
    [true, true, true, false, false, false],
  );
});

test('fetching ahead gives way to tiles that the screen lacks', async () => {
  const { requests, look } = cacheWithRequests();
  look(1024n);
  for (const { answer } of requests.splice(0)) answer();
  await turn();
  look(1024n);
  const ahead = requests.splice(0);
  assert.ok(ahead.length > 0);
  look(1100n);
  assert.ok(ahead.every(({ signal }) => signal.aborted));
  assert.deepEqual(
    requests.map(({ address }) => address.span.from),
    [1536n],
  );
});

test('old tiles make room for new ones', async () => {
  const { requests, look } = cacheWithRequests();
  for (const from of [0n, 1n << 20n, 2n << 20n]) {
    look(from);
    for (const { answer } of requests.splice(0)) answer(LIMITS.cachedTileBytes / 4 / 5);
    await turn();
  }
  assert.equal(look(2n << 20n), Sharpness.Sharp);
  assert.equal(look(0n), Sharpness.Blank);
});

test('a row stands for the places that the protocol gives it', () => {
  const address = { key: '', page: PAGE, level: 0, span: { from: 0n, to: 256n } };
  const tile = { ...address, ...contentOf(address) };
  const rows = [9, 10, 11, 12, 13, 14, 15, 16, 17].map((place) => rowOf(tile, place));
  assert.deepEqual(rows, [-1, 0, 0, 1, 1, 2, 2, 2, -1]);
});
