import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keyOf, lengthOf, TimeScale } from 'viewer/src/base/time';
import { geometryOf } from 'viewer/tools/browser';
import { scratchFolder } from 'viewer/tools/programs';
import {
  addressField,
  chromeCall,
  drag,
  eventually,
  mainTest,
  pageTest,
  serve,
  show,
  solver,
  watchTexts,
} from './fixtures';

mainTest('keys and the wheel move the view, and zoom at the pointer', async (page) => {
  const { span: whole, rows } = await show(page, await solver());
  const x = Math.round(rows.left + rows.width / 4);
  const spanAfter = async (action: Promise<void>) => action.then(async () => (await geometryOf(page)).span);
  await page.mouse.move(x, rows.top + 10);

  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -100);
  await eventually(() => assert.ok(addressField(page, 'time')));
  const wheeled = (await geometryOf(page)).span;
  await page.keyboard.up('Control');
  const pointed = new TimeScale(whole, rows.left, rows.width).timeAt(x);
  assert.ok(lengthOf(wheeled) < 0.8 * lengthOf(whole));
  assert.ok(Math.abs(new TimeScale(wheeled, rows.left, rows.width).xOf(pointed) - x) < 1);

  const zoomedIn = await spanAfter(page.keyboard.press('w'));
  assert.ok(zoomedIn.from > wheeled.from && zoomedIn.to < wheeled.to);
  const right = await spanAfter(page.keyboard.press('d'));
  assert.ok(right.from > zoomedIn.from && lengthOf(right) === lengthOf(zoomedIn));
  assert.ok((await spanAfter(page.keyboard.press('a'))).from < right.from);
  assert.ok(lengthOf(await spanAfter(page.keyboard.press('s'))) > lengthOf(right));
  assert.deepEqual(await spanAfter(page.keyboard.press('f')), whole);

  await page.keyboard.press('?');
  await page.getByRole('heading', { name: 'Keys and gestures' }).waitFor();
});

pageTest('the address holds the view but no token: Back, reloading and a new tab all work', async (page) => {
  const server = await solver();
  const { span: whole, rows, canvas } = await show(page, server);
  const onMinimap = (share: number) => ({ x: rows.left + share * rows.width, y: canvas.top + 15 });
  await drag(page, onMinimap(0.2), onMinimap(0.3));
  const { span } = await geometryOf(page);
  assert.ok(Math.abs(lengthOf(span) / lengthOf(whole) - 0.1) < 0.01);
  await eventually(() => assert.equal(addressField(page, 'time'), keyOf(span)));
  assert.ok(!page.url().includes(server.token));

  const otherTab = await page.context().newPage();
  await otherTab.goto(page.url());
  assert.deepEqual((await geometryOf(otherTab)).span, span);
  await otherTab.close();

  await page.reload();
  assert.deepEqual((await geometryOf(page)).span, span);
  await page.goBack();
  await eventually(async () => assert.deepEqual((await geometryOf(page)).span, whole));
  assert.ok(!page.url().includes(server.token));
});

pageTest(
  'where ranks are dealt to hosts in turn, each row that can hold a name gets its own host',
  async (page) => {
    const hosts = ['node-a', 'node-b', 'node-c', 'node-d'];
    const folder = scratchFolder();
    for (let rank = 0; rank < 40; rank++) {
      const trace = {
        distributedInfo: { rank },
        host_name: hosts[rank % 4],
        traceEvents: [chromeCall('work', 0, 100 + rank)],
      };
      writeFileSync(join(folder, `${rank}.json`), JSON.stringify(trace));
    }
    const drawnTexts = await watchTexts(page);
    const { rowHeight } = await show(page, await serve(folder), 'rows=12');
    assert.equal(rowHeight, 12);
    assert.deepEqual((await drawnTexts()).filter((text) => text.startsWith('node')).sort(), hosts);
  },
);

mainTest('labels fold a host, expand a track and pin it', async (page) => {
  const { rows, rowHeight } = await show(page, await solver());
  const secondRow = rows.top + 1.5 * rowHeight;
  const clickAndExpect = async (x: number, y: number, field: string, value: string) => {
    await geometryOf(page);
    await page.mouse.click(x, y);
    await eventually(() => assert.equal(addressField(page, field), value));
  };
  await clickAndExpect(30, rows.top + 5.5 * rowHeight, 'folds', '4_4');
  await clickAndExpect(rows.left - 100, secondRow, 'flames', '1');
  await clickAndExpect(rows.left - 32, secondRow, 'pins', '1');
  assert.ok((await geometryOf(page)).rows.top > rows.top + 40, 'a flame chart lies above the other rows');
});

pageTest('a pinch zooms between the fingers', async (page) => {
  const { span: whole, rows } = await show(page, await solver());
  const [x, y] = [rows.left + rows.width / 2, rows.top + 20];
  const session = await page.context().newCDPSession(page);
  for (const [type, reach] of [
    ['touchStart', 50],
    ['touchMove', 100],
    ['touchMove', 200],
  ] as const) {
    const touchPoints = [-reach, reach].map((offset, id) => ({ id, x: x + offset, y }));
    await session.send('Input.dispatchTouchEvent', { type, touchPoints });
  }
  await session.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  await eventually(async () => {
    const { span } = await geometryOf(page);
    assert.ok(Math.abs(lengthOf(whole) / lengthOf(span) - 4) < 0.1);
    assert.ok(Math.abs(Number(span.from + span.to - whole.from - whole.to)) < 0.02 * lengthOf(whole));
  });
});
