// How a trace of a few tracks opens.
import assert from 'node:assert/strict';
import { upTo } from 'viewer/src/base/lists';
import { flameHeight } from 'viewer/src/timeline/flames';
import { geometryOf } from 'viewer/tools/browser';
import { assertAddress } from './answers';
import {
  chromeCall,
  chromeTrace,
  colorsAt,
  legendColors,
  mainTest,
  pageTest,
  serve,
  shared,
  show,
  tipAt,
  watchTexts,
} from './fixtures';

const LONG_NAME = 'a worker of the pool that feeds the first device, number';

/** One thread for each depth, with nested calls named "THREAD.DEPTH" over the same time. */
const threads = (depths: readonly number[]): string =>
  chromeTrace(
    depths.flatMap((levels, thread) => [
      { ph: 'M', name: 'thread_name', pid: 1, tid: thread + 1, args: { name: `${LONG_NAME} ${thread}` } },
      ...upTo(levels).map((depth) =>
        chromeCall(`${thread}.${depth}`, depth, 1000 - 2 * depth, 1, thread + 1),
      ),
    ]),
  );

const DEPTHS = [8, 4, 1, 2, 2, 1];
const server = shared(() => serve(threads(DEPTHS)));

mainTest('a few tracks open as flame charts that fill the height, with names that differ', async (page) => {
  const drawnTexts = await watchTexts(page);
  const geometry = await show(page, await server());
  const { rows, levelHeight } = geometry;
  const legend = await legendColors(page);
  let top = rows.top;
  const calls = DEPTHS.flatMap((levels, thread) => {
    const ofThread = upTo(levels).map((depth) => ({
      name: `${thread}.${depth}`,
      y: top + depth * levelHeight + 1,
    }));
    top += flameHeight(levels, { levelHeight, mostLevels: Infinity });
    return ofThread;
  });
  const { x } = geometry.pointAt(500_000n, 0);
  assert.deepEqual(
    await colorsAt(
      page,
      calls.map(({ y }) => ({ x, y })),
    ),
    calls.map(({ name }) => legend.get(name)),
  );
  assert.ok(top > rows.top + 0.9 * rows.height && top <= rows.top + rows.height);
  const names = (await drawnTexts()).filter((text) => text.startsWith('a worker'));
  assert.deepEqual(names.map((name) => name.at(-1)).sort(), ['0', '1', '2', '3', '4', '5']);
});

pageTest(
  'charts that are too deep end in their innermost call, until their label is clicked',
  async (page) => {
    const drawnTexts = await watchTexts(page);
    const geometry = await show(page, await serve(threads([60, 2])));
    const { rows, levelHeight } = geometry;
    const leftOut = Number(/^(\d+) levels left out$/m.exec((await drawnTexts()).reverse().join('\n'))?.[1]);
    const nameAt = async (y: number) =>
      (await tipAt(page, { x: geometry.pointAt(500_000n, 0).x, y: rows.top + y })).split('\n')[0];
    const last = 59 - leftOut;
    assert.equal(await nameAt((last - 0.5) * levelHeight), `0.${last - 1}`);
    assert.equal(await nameAt((last + 0.5) * levelHeight), '0.59');
    assert.equal(await nameAt((last + 3) * levelHeight), '1.1');

    await page.mouse.click(60, rows.top + 8);
    await assertAddress(page, { flames: 0 });
    assert.equal(await nameAt(15.5 * (await geometryOf(page)).levelHeight), '0.15');
  },
);
