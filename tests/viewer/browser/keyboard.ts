// The viewer without a pointer, and in a small window.
import assert from 'node:assert/strict';
import { upTo } from 'viewer/src/base/lists';
import { keyOf } from 'viewer/src/base/time';
import type { Page } from 'viewer/tools/browser';
import { assertAddress } from './answers';
import {
  chromeCall,
  chromeTrace,
  eventually,
  mainTest,
  pageTest,
  serve,
  shared,
  show,
  solver,
} from './fixtures';

const FUNCTIONS = 200;

/** "f0" takes longest, and "f199" least. */
const manyFunctions = shared(() =>
  serve(chromeTrace(upTo(FUNCTIONS).map((index) => chromeCall(`f${index}`, 1000 * index, 900 - index)))),
);

const focusedText = (page: Page) => page.evaluate(() => document.activeElement?.firstChild?.textContent);
const focusedLabel = (page: Page) => page.evaluate(() => document.activeElement?.ariaLabel);

mainTest(
  'Tab enters a table, arrows reach each row, and Enter and Space click without scrolling',
  async (page) => {
    await show(page, await manyFunctions(), 'panel=profile');
    const table = page.locator('.data-table').first();
    const expectRow = async (key: string, index: number) => {
      await page.keyboard.press(key);
      await eventually(async () => assert.equal(await focusedText(page), `f${index}`));
    };
    await table.locator('th button').last().focus();
    await expectRow('Tab', 0);
    for (const index of upTo(12)) await expectRow('ArrowDown', index + 1);
    const [row, box] = [await page.locator('tr:focus').boundingBox(), await table.boundingBox()];
    assert.ok(row && box && row.y > box.y && row.y + row.height <= box.y + box.height);

    const scrollTop = () => table.evaluate((element) => element.scrollTop);
    const before = await scrollTop();
    await page.keyboard.press('Space');
    await assertAddress(page, { search: '=f12' });
    assert.equal(await scrollTop(), before);
    await expectRow('End', FUNCTIONS - 1);
    await expectRow('ArrowUp', FUNCTIONS - 2);
    await page.keyboard.press('Enter');
    await assertAddress(page, { search: `=f${FUNCTIONS - 2}`, slot: null });
    await expectRow('Home', 0);
    await page.keyboard.press('Tab');
    assert.equal(await table.locator(':focus').count(), 0);
  },
);

pageTest('arrows close and open the rows of a tree', async (page) => {
  await show(page, await solver(), 'panel=profile');
  await page.getByRole('button', { name: 'Tree' }).click();
  const root = page.locator('tbody tr:has(.twisty)').first();
  await root.focus();
  for (const [key, isOpen] of [
    ['ArrowLeft', false],
    ['ArrowRight', true],
  ] as const) {
    await page.keyboard.press(key);
    await root.locator(`[aria-expanded=${isOpen}]`).waitFor();
  }
  await assertAddress(page, { time: null });
});

pageTest('menus and the list of keys keep the focus', async (page) => {
  await show(page, await solver());
  await page.getByLabel('Order of tracks').focus();
  for (const order of ['host', 'most_waiting']) {
    await page.keyboard.press('ArrowDown');
    await assertAddress(page, { order });
  }
  const more = page.getByLabel('More panels');
  const panels = await more
    .locator('option')
    .evaluateAll((all: HTMLOptionElement[]) => all.map(({ value }) => value));
  await more.focus();
  assert.ok(panels.length > 2);
  for (const panel of panels.slice(1, 3)) {
    await page.keyboard.press('ArrowDown');
    await assertAddress(page, { panel });
  }
  await page.getByLabel('Keys and gestures').focus();
  await page.keyboard.press('Enter');
  await eventually(async () => assert.equal(await focusedLabel(page), 'Close'));
  await page.keyboard.press('Enter');
  await eventually(async () => assert.match((await focusedLabel(page)) ?? '', /^Keys and gestures/));
});

mainTest('keys select a range and move its edges', async (page) => {
  await show(page, await manyFunctions(), 'time=1000_3000');
  for (const [key, from, to] of [
    ['Shift+ArrowRight', 2000n, 2100n],
    ['Shift+ArrowRight', 2000n, 2200n],
    ['Control+Shift+ArrowLeft', 1900n, 2200n],
    ['r', 1000n, 3000n],
    ['Shift+ArrowLeft', 1000n, 2900n],
  ] as const) {
    await page.keyboard.press(key);
    await assertAddress(page, { range: keyOf({ from, to }), time: '1000_3000' });
  }
});

mainTest('in a window of 640 pixels, every control and the legend can be reached', async (page) => {
  await page.setViewportSize({ width: 640, height: 700 });
  const { rows } = await show(page, await solver(), 'search=MPI');
  const hidden = await page
    .locator(
      'header :is(button, input), nav :is(button, input, select), .tabs > *, .legend li:first-child button',
    )
    .evaluateAll((controls) =>
      controls.flatMap((control) => {
        const { left, top, width, height } = control.getBoundingClientRect();
        return control.contains(document.elementFromPoint(left + width / 2, top + height / 2))
          ? []
          : (control.ariaLabel ?? control.textContent);
      }),
    );
  assert.deepEqual(hidden, []);
  assert.ok(rows.width > 300 && rows.height > 100);
  await page.locator('.legend').getByRole('button', { name: 'smooth' }).click();
  await assertAddress(page, { search: '=smooth' });
});
