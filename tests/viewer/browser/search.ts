import assert from 'node:assert/strict';
import { formatCount } from 'viewer/src/base/format';
import { contains } from 'viewer/src/base/time';
import { geometryOf } from 'viewer/tools/browser';
import {
  addressField,
  addressOfSlot,
  type CliSlot,
  colorsAt,
  eventually,
  legendColors,
  middleOf,
  mainTest,
  pageTest,
  show,
  solver,
} from './fixtures';

mainTest('a search counts its matches, steps through them and finds the longest', async (page) => {
  const server = await solver();
  const slots = await server.ask<CliSlot[]>('slots', '--function==smooth');
  slots.sort((a, b) => a.begin_ns - b.begin_ns || a.track - b.track);
  const longest = slots.reduce((a, b) => (b.end_ns - b.begin_ns > a.end_ns - a.begin_ns ? b : a));
  await show(page, server, 'hide=messages.collectives');
  await page.keyboard.press('/');
  await page.keyboard.type('/^smo+th$/');
  await page.getByText(`${formatCount(slots.length)} calls of 1 function`).waitFor();

  const steps = [
    ['Enter', slots[0]],
    ['Enter', slots[1]],
    ['Shift+Enter', slots[0]],
    ['Shift+Enter', slots.at(-1)],
    ['Control+Enter', longest],
  ] as const;
  for (const [key, slot] of steps) {
    await page.keyboard.press(key);
    await eventually(() => assert.equal(addressField(page, 'slot'), slot && addressOfSlot(slot)));
  }
  const { span } = await geometryOf(page);
  assert.ok(contains(span, { from: BigInt(longest.begin_ns), to: BigInt(longest.end_ns) }));
});

pageTest('matches keep their colour while the rest fades, and a bad pattern is explained', async (page) => {
  const server = await solver();
  const [match] = await server.ask<CliSlot[]>('slots', '--function==smooth', '--tracks=0', '--limit=1');
  assert.ok(match);
  const geometry = await show(
    page,
    server,
    `time=${match.begin_ns}_${match.end_ns}&hide=messages.collectives`,
  );
  const point = { ...geometry.pointAt(middleOf(match), 0), y: geometry.rows.top + 1 };
  const color = (await legendColors(page)).get('smooth');
  const colorAfterSearch = async (text: string, summary: string | RegExp) => {
    await page.getByLabel('Search functions').fill(text);
    await page.getByRole('search').getByText(summary).waitFor();
    return (await colorsAt(page, [point]))[0];
  };
  assert.equal(await colorAfterSearch('SMOOTH', /calls of/), color);
  assert.notEqual(await colorAfterSearch('no such name', 'No match'), color);
  assert.equal(await colorAfterSearch('/(/', /regular expression/), color);
});
