// Whatever leads somewhere shows its target, and what is drawn over the rows hides nothing.
import assert from 'node:assert/strict';
import { upTo } from 'viewer/src/base/lists';
import { contains, lengthOf } from 'viewer/src/base/time';
import { geometryOf, type Page } from 'viewer/tools/browser';
import { synthesise } from 'viewer/tools/programs';
import { assertAddress, button, open } from './answers';
import {
  addressField,
  chromeCall,
  chromeTrace,
  colorsAt,
  eventually,
  legendColors,
  mainTest,
  pageTest,
  serve,
  shared,
  show,
  solver,
  tipAt,
  watchTexts,
} from './fixtures';

const flow = (id: number, from: { tid: number; ts: number }, to: { tid: number; ts: number }) =>
  [from, to].map((end, index) => ({
    ph: index ? 'f' : 's',
    name: `link ${id}`,
    cat: 'flow',
    id,
    bp: 'e',
    pid: 1,
    ...end,
  }));

const SECOND_US = 1e6;
const THREADS = 600;
const BLINKS = [0.2, 0.5, 0.7];

/**
 * Threads that work for a second. Three of them, far apart, call "blink" for a microsecond, and the first sends a
 * flow into a short call of the second.
 */
const crowd = shared(() =>
  serve(
    chromeTrace([
      ...upTo(THREADS).map((thread) => chromeCall('work', 0, SECOND_US, 1, thread + 1)),
      ...BLINKS.map((time, index) => chromeCall('blink', time * SECOND_US, 1, 1, 1 + 290 * index)),
      chromeCall('post', 300_000, 20_000, 1, 1),
      chromeCall('take', 600_000, 100, 1, 2),
      ...flow(1, { tid: 1, ts: 310_000 }, { tid: 2, ts: 600_050 }),
      { ph: 'i', name: 'checkpoint', pid: 1, tid: 1, ts: 400_000 },
    ]),
  ),
);

/** The colours in a vertical line through a box. */
const colorsDown = (page: Page, x: number, { top, height }: { top: number; height: number }) =>
  colorsAt(
    page,
    upTo(Math.floor(height)).map((y) => ({ x, y: top + y })),
  );

pageTest('following a flow shows the call at its other end, in its surroundings', async (page) => {
  await show(page, await crowd(), 'panel=details&slot=0.1.300000000_320000000');
  await page.getByRole('button', { name: /^Flow: link 1 to/ }).click();
  await assertAddress(page, { slot: '1.1.600000000_600100000' });
  const { span } = await geometryOf(page);
  assert.ok(contains(span, { from: 599_900_000n, to: 600_200_000n }) && lengthOf(span) <= 2_000_000);
});

pageTest('zooming to a marker closes in on it by steps', async (page) => {
  const whole = await show(page, await crowd(), 'panel=details');
  await page.mouse.click(whole.pointAt(400_000_000n, 0).x, whole.rows.top - 10);
  await button(page, 'Zoom to it').click();
  const { span } = await geometryOf(page);
  assert.equal(lengthOf(span), lengthOf(whole.span) / 8);
  assert.ok(Math.abs(Number((span.from + span.to) / 2n) - 400_000_000) <= 1);
});

pageTest('the finding about the last rank shows its slow call', async (page) => {
  const server = await serve(await synthesise('late', '--ranks 64 --steps 3 --fault straggler:63'));
  await show(page, server, 'panel=diagnose&hide=messages.collectives');
  await page.getByRole('tabpanel').locator('.sentence').first().click();
  await assertAddress(page, { flames: 63, search: '=smooth' });
  const { rows, levelHeight } = await geometryOf(page);
  const tips = [];
  for (const level of upTo(3)) {
    const y = rows.top + rows.height - (level + 0.8) * levelHeight;
    for (const share of [0.3, 0.5]) tips.push(await tipAt(page, { x: rows.left + share * rows.width, y }));
  }
  assert.ok(
    tips.some((tip) => /^smooth\n.*rank 63\b/is.test(tip)),
    tips.join(),
  );
});

mainTest('pins that do not fit in can be scrolled to', async (page) => {
  const { pins } = await show(page, await solver(), 'pins=0.1.2.3.4&flames=0.1.2');
  const lastLabel = { x: pins.left - 100, y: pins.top + pins.height - 8 };
  assert.doesNotMatch(await tipAt(page, lastLabel), /^rank 4\b/i);
  await page.mouse.wheel(0, 1000);
  await eventually(async () => assert.match(await tipAt(page, lastLabel), /^rank 4\b/i));
  await assertAddress(page, { scroll: null });
});

pageTest(
  'stepping through matches among many sorted tracks shows each, and leaves no pins behind',
  async (page) => {
    await show(page, await crowd(), 'panel=none&order=name&rows=20&search=blink&hide=flows');
    for (const [index, time] of BLINKS.entries()) {
      await page.keyboard.press('Enter');
      const begin = BigInt(time * 1e9);
      await assertAddress(page, { slot: `${290 * index}.1.${begin}_${begin + 1000n}` });
      const geometry = await geometryOf(page);
      const { pins, rows } = geometry;
      const column = await colorsDown(page, geometry.pointAt(begin + 700n, 0).x, {
        ...pins,
        height: rows.top + rows.height - pins.top,
      });
      assert.ok(column.includes((await legendColors(page)).get('blink') ?? ''));
      assert.ok(!addressField(page, 'pins')?.includes('.'));
    }
  },
);

pageTest('the arrows between pins stay when their rows are scrolled away', async (page) => {
  const geometry = await show(page, await crowd(), 'panel=none&pins=0.1&rows=20&scroll=5000');
  const { pins } = geometry;
  const middle = { x: geometry.pointAt(455_025_000n, 0).x, y: pins.top + pins.height / 2 };
  const around = () =>
    colorsAt(
      page,
      upTo(12).map((step) => ({ x: middle.x - 100 + step, y: middle.y - 9 })),
    );
  assert.match(await tipAt(page, middle), /^Flow: link 1/);
  const withArrow = await around();
  await page.getByLabel('flows').uncheck();
  assert.notDeepEqual(await around(), withArrow);
});

mainTest(
  'calls that are too short to draw are marked in a search, also among more tracks than pixels',
  async (page) => {
    const server = await crowd();
    await show(page, server, 'panel=none&time=200000000_200001000&rows=20');
    const color = (await legendColors(page)).get('blink');
    await open(page, 'panel=profile&search=blink&hide=flows');
    const geometry = await geometryOf(page);
    assert.ok(geometry.rowHeight < 1);
    const marks = BLINKS.map((time, index) => {
      const { x, y } = geometry.pointAt(BigInt(time * 1e9), 290 * index);
      return { x, y: y + 1 };
    });
    assert.deepEqual(await colorsAt(page, marks), [color, color, color]);
    assert.ok(
      !(
        await colorsAt(
          page,
          marks.map(({ x, y }) => ({ x: x + 5, y })),
        )
      ).includes(color ?? ''),
    );
    await page.mouse.click(marks[1]?.x ?? 0, marks[1]?.y ?? 0);
    await assertAddress(page, { slot: '290.1.500000000_500001000' });
  },
);

/** A thread with many short calls, over which as many flows pass from its start to its end. */
const busy = shared(() =>
  serve(
    chromeTrace([
      chromeCall('forward', 0, 1000),
      chromeCall('loss', 1000, 8000),
      chromeCall('backward', 9000, 1000),
      ...upTo(300).flatMap((id) => flow(id, { tid: 1, ts: 3 * id }, { tid: 1, ts: 9999 - 3 * id })),
      ...upTo(1500).map((index) => chromeCall('tick', 100 + index / 10, 0.05, 1, 2)),
    ]),
  ),
);

pageTest('a call under a band of flows can be hovered over', async (page) => {
  const geometry = await show(page, await busy(), 'flames=');
  const point = geometry.pointAt(5_000_000n, 0);
  assert.match(await tipAt(page, point), /^loss\n/);

  await page.mouse.move(0, 0);
  await open(page, 'flames=&time=4000000_6000000');
  const across = await colorsDown(page, point.x, { top: point.y - 5, height: 10 });
  assert.deepEqual(
    [...new Set(across)],
    [(await legendColors(page)).get('loss')],
    'flows that only pass are left out',
  );
});

pageTest('a search says so when it has more matches than marks', async (page) => {
  const drawnTexts = await watchTexts(page);
  const isCut = async () => (await drawnTexts()).some((text) => text.startsWith('Only the longest'));
  await show(page, await busy(), 'search=loss');
  assert.ok(!(await isCut()));
  await open(page, 'search=tick');
  assert.ok(await isCut());
});
