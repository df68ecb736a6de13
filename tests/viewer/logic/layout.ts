import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sum, upTo } from 'viewer/src/base/lists';
import { fittingFlames, flameHeight } from 'viewer/src/timeline/flames';
import { type Block, Layout } from 'viewer/src/timeline/layout';
import { randomNumbers } from './random';

test('a million tracks fit in, at a pixel or two a row', () => {
  const lanes = new Layout(1_000_000, 700, undefined, []).lanes(0);
  assert.equal(
    lanes.reduce((tracks, { count }) => tracks + count, 0),
    1_000_000,
  );
  assert.ok([699, 700].includes(lanes.reduce((pixels, { height }) => pixels + height, 0)));
  assert.ok(lanes.every(({ height }) => height === 1 || height === 2));
});

test('the last row is shown even if it stands for one track', () => {
  const last = new Layout(100_001, 500, 0.01, []).lanes(501).at(-1);
  assert.deepEqual([last?.first, last?.count, last?.top, last?.height], [100_000, 1, 499, 1]);
});

test('a fold hides the flame charts and folds inside it', () => {
  const blocks: Block[] = [
    { kind: 'flame', first: 2, count: 1, height: 90 },
    { kind: 'fold', first: 2, count: 2, height: 22 },
    { kind: 'fold', first: 2, count: 4, height: 22 },
  ];
  const lanes = new Layout(7, 500, 10, blocks).lanes(0);
  assert.deepEqual(
    lanes.map(({ kind, count }) => `${kind} ${count}`),
    ['row 1', 'row 1', 'fold 4', 'row 1'],
  );
});

test('fitted flame charts fill the room, and lose levels only where names would not fit', () => {
  for (let seed = 0; seed < 200; seed++) {
    const random = randomNumbers(seed);
    const [levels, room] = [upTo(1 + random(12)).map(() => 1 + random(30)), 250 + random(600)];
    const size = fittingFlames(levels, room);
    const fits = (changes: Partial<typeof size>): boolean =>
      sum(levels.map((count) => flameHeight(count, { ...size, ...changes }))) <= room;
    assert.ok(fits({}) && size.levelHeight >= 14, `seed ${seed}`);
    assert.ok(size.levelHeight === 44 || !fits({ levelHeight: size.levelHeight + 1 }), `seed ${seed}`);
    const isWhole = size.mostLevels >= Math.max(...levels);
    assert.ok(isWhole || !fits({ levelHeight: 14, mostLevels: size.mostLevels + 1 }), `seed ${seed}`);
  }
});

test('lanes agree with adding up the height of every track', () => {
  for (let seed = 0; seed < 200; seed++) {
    const random = randomNumbers(seed);
    const [count, rowHeight] = [1 + random(300), 1 + random(30)];
    const heights = Array.from({ length: count }, () => (random(20) === 0 ? 100 + random(50) : rowHeight));
    const blocks = heights.flatMap((height, first): Block[] =>
      height < 100 ? [] : [{ kind: 'flame', first, count: 1, height }],
    );
    const layout = new Layout(count, 400, rowHeight, blocks);
    const scroll = layout.confine(random(5000));
    let bottom = -scroll;
    const expected = heights
      .map((height, first) => ({ first, top: (bottom += height) - height, height }))
      .filter(({ top, height }) => top + height > 0 && top < 400);
    assert.deepEqual(
      layout.lanes(scroll).map(({ first, top, height }) => ({ first, top, height })),
      expected,
      `seed ${seed}`,
    );
  }
});
