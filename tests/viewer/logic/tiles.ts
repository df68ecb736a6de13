import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as turn, setTimeout as sleep } from 'node:timers/promises';
import { upTo } from 'viewer/src/base/lists';
import { contains, instant } from 'viewer/src/base/time';
import { Latest } from 'viewer/src/data/latest';
import { type Page, rowOf, rowsOf, type TileAddress, type TileContent } from 'viewer/src/data/tile';
import { Sharpness, TileCache } from 'viewer/src/data/tile_cache';
import { LIMITS } from 'viewer/src/net/limits';
import { randomNumbers } from './random';

const PAGE = { list: 'all', first: 10, count: 7, stride: 3, selection: {} };
const FOREVER = { from: 0n, to: 1n << 40n };

function contentOf({ span, level, page }: TileAddress, bytes = 1): TileContent {
  const frame = { from: span.from, cellNs: 1n << BigInt(level), columns: 256, contextIds: [0] };
  return {
    frame: { ...frame, tracks: new Uint32Array(rowsOf(page)), cells: new Uint32Array() },
    contexts: [],
    bytes,
  };
}

/** A cache whose requests are answered when the test says so. */
function cacheWithRequests({ page = PAGE, headStartMs = 0 }: { page?: Page; headStartMs?: number } = {}) {
  const requests: { address: TileAddress; signal: AbortSignal; answer: (bytes?: number) => void }[] = [];
  const load = (address: TileAddress, signal: AbortSignal) =>
    new Promise<TileContent>((resolve) => {
      requests.push({ address, signal, answer: (bytes) => resolve(contentOf(address, bytes)) });
    });
  const cache = new TileCache(FOREVER, load, { watch: () => undefined }, headStartMs);
  const look = (from: bigint, level = 0): Sharpness => {
    const { sharpness } = cache.cover(page, level, { from, to: from + (512n << BigInt(level)) });
    cache.fetchWanted();
    return sharpness;
  };
  const answerAll = async (bytes?: number): Promise<void> => {
    while (requests.length > 0) {
      for (const { answer } of requests.splice(0)) answer(bytes);
      await turn();
    }
  };
  return { cache, requests, look, answerAll };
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

test('a coarse tile of many rows merges them, and has a head start', async () => {
  const page = { ...PAGE, count: 1024, stride: 2 };
  const { requests, look } = cacheWithRequests({ page, headStartMs: 1e6 });
  const asked = () => requests.map(({ address }) => [address.level, rowsOf(address.page)]);
  look(0n);
  assert.deepEqual(asked(), [[3, 128]]);
  requests[0]?.answer();
  while (requests.length < 3) await sleep(5);
  assert.deepEqual(asked().slice(1), [
    [0, 512],
    [0, 512],
  ]);
});

test('a few large tiles are asked for at once, and each answer lets another follow', async () => {
  const { cache, requests } = cacheWithRequests();
  const page = { ...PAGE, count: 100_000, stride: 1 };
  cache.cover(page, 0, { from: 0n, to: 2048n });
  cache.fetchWanted();
  assert.equal(requests.length, 3);
  requests[1]?.answer();
  await turn();
  assert.equal(requests.length, 4);
  assert.deepEqual(
    cache.arrived.map(({ key }) => key),
    [requests[1]?.address.key],
  );
  cache.fetchWanted();
});

test('other questions wait for the end of a short gesture, but not of a long one', async (context) => {
  let now = 0;
  context.mock.method(performance, 'now', () => now);
  const latest = new Latest<number>({ watch: () => undefined, isBehind: false });
  const asked: number[] = [];
  for (const time of [0, 5000, 5300, 5350, 9000, 9300, 9500, 9600]) {
    now = time;
    latest.get(`${time}`, time === 0 || time === 5350, () => Promise.resolve(asked.push(time)));
    await turn();
  }
  assert.deepEqual(asked, [0, 5350, 9500]);
});

test('a view that goes on zooming gets drafts, and sharp tiles when it stops', async () => {
  const { cache, requests, look, answerAll } = cacheWithRequests();
  const levels = () => requests.map(({ address }) => address.level);
  look(0n, 2);
  await answerAll();
  cache.wantsDrafts = true;
  look(0n, 0);
  assert.deepEqual(levels(), [1]);
  await answerAll();
  cache.wantsDrafts = false;
  assert.equal(look(0n, 0), Sharpness.Coarse);
  assert.deepEqual(levels(), [0, 0]);
});

test('each time is drawn once, from the tile whose cells are nearest to those wanted', async () => {
  for (let seed = 0; seed < 30; seed++) {
    const random = randomNumbers(seed);
    const { cache, requests, look, answerAll } = cacheWithRequests();
    const kept: TileAddress[] = [];
    for (let step = 0; step < 3; step++) {
      look(BigInt(random(4000)), 1 + random(3));
      kept.push(...requests.map(({ address }) => address));
      for (const { answer } of requests.splice(0)) answer();
      cache.fetchWanted();
      await answerAll();
    }
    const [from, level] = [BigInt(random(4000)), 2];
    const { pieces } = cache.cover(PAGE, level, { from, to: from + 2048n });
    for (const time of upTo(64).map((step) => from + 32n * BigInt(step))) {
      const offsets = (tiles: readonly { span: typeof FOREVER; level: number }[]) =>
        tiles.filter(({ span }) => contains(span, instant(time))).map((tile) => Math.abs(tile.level - level));
      const drawn = pieces.map(({ span, tile }) => ({ span, level: tile.level }));
      assert.deepEqual(offsets(drawn), offsets(kept).sort().slice(0, 1), `seed ${seed}`);
    }
  }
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
  const { look, answerAll } = cacheWithRequests();
  for (const from of [0n, 1n << 20n, 2n << 20n]) {
    look(from);
    await answerAll(LIMITS.cachedTileBytes / 5);
  }
  assert.equal(look(2n << 20n), Sharpness.Sharp);
  assert.equal(look(0n), Sharpness.Blank);
});

test('tiles that are too large for the cache stay while they are on screen, and none is fetched ahead', async () => {
  const { requests, look, answerAll } = cacheWithRequests();
  look(0n);
  await answerAll(LIMITS.cachedTileBytes);
  assert.equal(look(0n), Sharpness.Sharp);
  assert.deepEqual(requests, []);
});

test('a row stands for the places that the protocol gives it', () => {
  const address = { key: '', page: PAGE, level: 0, span: { from: 0n, to: 256n } };
  const tile = { ...address, ...contentOf(address) };
  const rows = [9, 10, 11, 12, 13, 14, 15, 16, 17].map((place) => rowOf(tile, place));
  assert.deepEqual(rows, [-1, 0, 0, 1, 1, 2, 2, 2, -1]);
});
