// A trace of one hour with hostile names, attributes, a flow, and a few nanoseconds of work at its very end.
import assert from 'node:assert/strict';
import {
  chromeTrace,
  colorsAt,
  eventually,
  legendColors,
  mainTest,
  pageTest,
  serve,
  shared,
  show,
  tableValues,
} from './fixtures';

const HOSTILE = '<img src=x onerror=alert(1)>';
const HOUR = 3_600_000_000_000n;
const SECOND_US = 1e6;

const call = (name: string, tid: number, ts: number, dur: number, args = {}) => ({
  ph: 'X',
  name,
  pid: 1,
  tid,
  ts,
  dur,
  args,
});
const flow = (ph: string, tid: number, ts: number) => ({
  ph,
  name: 'launch',
  cat: 'flow',
  id: 1,
  bp: 'e',
  pid: 1,
  tid,
  ts,
});

const server = shared(() =>
  serve(
    chromeTrace([
      { ph: 'M', name: 'thread_name', pid: 1, tid: 1, args: { name: HOSTILE } },
      call(HOSTILE, 1, 0, 2000 * SECOND_US, { [HOSTILE]: HOSTILE, shape: '4x4' }),
      call('kernel', 2, 2500 * SECOND_US, 1000 * SECOND_US),
      flow('s', 1, 1500 * SECOND_US),
      flow('f', 2, 2500 * SECOND_US),
      { ph: 'C', name: 'memory', pid: 1, ts: 0, args: { used: 42 } },
      ...['first', 'second', 'third'].map((name, index) =>
        call(name, 1, (Number(HOUR) + 4 * index) / 1000, 0.004),
      ),
    ]),
  ),
);

mainTest('a name that looks like HTML stays text everywhere', async (page) => {
  const dialogs: string[] = [];
  page.on('dialog', (dialog) => dialogs.push(dialog.message()));
  const { x, y } = (await show(page, await server(), 'flames=&panel=profile')).pointAt(HOUR / 10n, 0);
  const assertShownAsText = async (place: string) => {
    await page.locator(place).getByText(HOSTILE).first().waitFor();
    assert.equal(await page.locator('img[src=x], [onerror]').count(), 0);
  };
  await assertShownAsText('.legend');
  await assertShownAsText('table');
  await page.mouse.move(x, y);
  await assertShownAsText('.tooltip');
  await page.mouse.click(x, y);
  await page.getByRole('tabpanel').getByText('4x4').waitFor();
  await assertShownAsText('.dock .facts');
  await page.getByRole('tab', { name: 'Tracks' }).click();
  await assertShownAsText('table');
  assert.deepEqual(dialogs, []);
});

mainTest('single nanoseconds are drawn and picked at the end of an hour', async (page) => {
  const geometry = await show(page, await server(), `flames=&time=${HOUR}_${HOUR + 12n}`);
  const points = [0n, 3n, 4n, 7n, 8n, 11n].map((ns) => ({
    x: geometry.pointAt(HOUR + ns, 0).x + 20,
    y: geometry.rows.top + 1,
  }));
  const legend = await legendColors(page);
  const names = ['first', 'first', 'second', 'second', 'third', 'third'];
  assert.deepEqual(
    await colorsAt(page, points),
    names.map((name) => legend.get(name)),
  );
  await page.mouse.click(points[2]?.x ?? 0, geometry.rows.top + 5);
  await page.getByRole('tabpanel').getByText('3600.000\u202f000\u202f004 s').waitFor();
});

pageTest('a flow is an arrow of its own kind, and counters are listed', async (page) => {
  const geometry = await show(page, await server(), 'flames=&panel=counters');
  await eventually(async () => assert.deepEqual(await tableValues(page, 'max'), [['42']]));
  const { x, y } = geometry.pointAt(2_000_000_000_000n, 0.5);
  await page.mouse.move(x, y);
  await page.getByRole('tooltip').getByText('Flow: launch').waitFor();
  assert.equal(await page.getByLabel('messages').count(), 0);
});
