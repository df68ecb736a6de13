import assert from 'node:assert/strict';
import { test } from 'node:test';
import { aligned, confined, panned, TimeScale, zoomed } from 'viewer/src/base/time';
import { ticksOver } from 'viewer/src/timeline/ticks';

const FAR = 2n ** 62n;

test('a scale tells nanoseconds apart where doubles cannot', () => {
  const scale = new TimeScale({ from: FAR + 1n, to: FAR + 11n }, 100, 1000);
  assert.equal(scale.xOf(FAR + 4n), 400);
  assert.equal(scale.timeAt(499), FAR + 4n);
});

test('zooming keeps the anchor in place, and stops at ten nanoseconds', () => {
  assert.deepEqual(zoomed({ from: FAR, to: FAR + 1000n }, 0.5, 0.2), { from: FAR + 100n, to: FAR + 600n });
  assert.deepEqual(zoomed({ from: 0n, to: 12n }, 0.01, 0), { from: 0n, to: 10n });
});

test('the smallest step still moves the shortest view', () => {
  assert.deepEqual(zoomed({ from: 0n, to: 10n }, 1.001, 0), { from: 0n, to: 11n });
  assert.deepEqual(panned({ from: 0n, to: 10n }, -0.001), { from: -1n, to: 9n });
});

test('a confined view keeps its length if it can', () => {
  const bounds = { from: -50n, to: 50n };
  assert.deepEqual(confined({ from: 40n, to: 70n }, bounds), { from: 20n, to: 50n });
  assert.deepEqual(confined({ from: -70n, to: -60n }, bounds), { from: -50n, to: -40n });
  assert.deepEqual(confined({ from: 0n, to: 700n }, bounds), bounds);
});

test('aligning rounds outwards, before the origin too', () => {
  assert.deepEqual(aligned({ from: -9n, to: 16n }, 3), { from: -16n, to: 16n });
});

test('ticks are round, and count from an origin when they would be long', () => {
  const labels = (from: bigint, to: bigint) => ticksOver({ from, to }, 4).marks.map(({ label }) => label);
  assert.deepEqual(labels(-600_000_000n, 1_100_000_000n), ['-0.5 s', '0 s', '0.5 s', '1 s']);
  assert.deepEqual(labels(3_600_000_000_013n, 3_600_000_000_043n), ['+20 ns', '+30 ns', '+40 ns']);
  assert.equal(ticksOver({ from: 3_600_000_000_013n, to: 3_600_000_000_043n }, 4).origin, 3_600_000_000_000n);
});
