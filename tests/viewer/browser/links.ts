// The first screen, and what a link shows to a colleague.
import assert from 'node:assert/strict';
import { formatCount } from 'viewer/src/base/format';
import { keyOf } from 'viewer/src/base/time';
import { geometryOf, type Page, settled } from 'viewer/tools/browser';
import { assertAddress, button, open, spanOf, type Tables } from './answers';
import {
  addressField,
  chromeCall,
  chromeTrace,
  eventually,
  pageTest,
  serve,
  show,
  solver,
  STRAGGLER,
  tableValues,
  tipAt,
} from './fixtures';

const panelText = (page: Page): Promise<string> => page.getByRole('tabpanel').innerText();

/** Loads the present address afresh, once it has `field`, and expects the same panel. */
async function assertLinkShowsTheSame(page: Page, field: string): Promise<void> {
  await eventually(() => assert.ok(addressField(page, field), field));
  await page.mouse.move(0, 0);
  await settled(page);
  const [before, address] = [await panelText(page), page.url()];
  await page.reload();
  await settled(page);
  assert.equal(await panelText(page), before);
  assert.equal(page.url(), address);
}

pageTest(
  'the first screen has the account and a finding, whose link keeps the list and the click',
  async (page) => {
    const server = await solver();
    const [first] = (await server.ask<Tables<'findings'>>('diagnose')).findings;
    await show(page, server);
    const finding = page.locator('.sentence').first();
    assert.equal(await finding.textContent(), `${first.text}`.replaceAll('`', ''));
    for (const part of [finding, page.getByRole('group', { name: 'Where the time went' })]) {
      const box = await part.boundingBox();
      assert.ok(box && box.y + box.height <= 800);
    }
    await finding.click();
    await assertAddress(page, {
      range: keyOf(spanOf(first, 'example_from_ns', 'example_to_ns')),
      flames: STRAGGLER,
    });
    await assertLinkShowsTheSame(page, 'diagnose.held');
    assert.match(await panelText(page), /Whole trace\s+Zoom back/);
    assert.equal(
      await page.locator('.findings [aria-current=true] .sentence').textContent(),
      await finding.textContent(),
    );
    await button(page, 'Use the selection').click();
    await page.getByText('Selected:').waitFor();
  },
);

pageTest('panels keep their choices and their order, also in a link', async (page) => {
  await show(page, await solver(), 'panel=matrix&range=0_50000000');
  await button(page, 'Waiting').last().waitFor();
  await page.getByRole('group', { name: 'Measure' }).getByRole('button', { name: 'Rate' }).click();
  await page.locator('th').getByRole('button', { name: 'From' }).click();
  const sorted = await tableValues(page, 'from_process', 'to_process');
  assert.equal(sorted[0]?.[0], '7');
  await page.getByRole('tab', { name: 'Tracks' }).click();
  await assertAddress(page, { panel: 'tracks' });
  await page.getByRole('tab', { name: 'Matrix' }).click();
  await assertAddress(page, { panel: 'matrix', 'matrix.measure': 'bytes_per_s' });
  await assertLinkShowsTheSame(page, 'matrix.sort_from_process');
  assert.deepEqual(await tableValues(page, 'from_process', 'to_process'), sorted);
  assert.equal(await page.getByRole('tabpanel').getByRole('button', { pressed: true }).innerText(), 'Rate');
});

pageTest('a link keeps the picked message, with its exact size, and a picked collective', async (page) => {
  const server = await solver();
  type Message = Record<'send_ns' | 'receive_ns' | 'from_track' | 'to_track' | 'bytes', number>;
  const messages = await server.ask<Message[]>('messages', '--from=50%', '--limit=100');
  const message = messages.reduce((a, b) => (b.receive_ns - b.send_ns > a.receive_ns - a.send_ns ? b : a));
  const [send, receive] = [BigInt(message.send_ns), BigInt(message.receive_ns)];
  const geometry = await show(
    page,
    server,
    `time=${2n * send - receive}_${2n * receive - send}&hide=collectives`,
  );
  const [from, to] = [
    geometry.pointAt(send, message.from_track),
    geometry.pointAt(receive, message.to_track),
  ];
  await page.mouse.click(0.7 * from.x + 0.3 * to.x, 0.7 * from.y + 0.3 * to.y);
  await page
    .getByRole('tabpanel')
    .getByText(`${formatCount(message.bytes)} bytes`)
    .waitFor();
  await assertLinkShowsTheSame(page, 'slot');

  type Member = Record<'begin_ns' | 'end_ns' | 'member_begin_ns' | 'track', number>;
  const [member] = await server.ask<[Member]>('collectives', '--from=50%', '--members', '--limit=1');
  const [begin, end] = [BigInt(member.begin_ns), BigInt(member.end_ns)];
  await open(page, `time=${2n * begin - end}_${2n * end - begin}&hide=messages`);
  const { x, y } = (await geometryOf(page)).pointAt(BigInt(member.member_begin_ns), member.track);
  await page.mouse.click(x, y);
  await page.getByRole('tabpanel').getByText('Collective: ').waitFor();
  await assertLinkShowsTheSame(page, 'slot');

  await open(page, 'panel=details&slot=message.1_2.0.1.0.1.5.5');
  await page.getByRole('alert').getByText('lacks the message').waitFor();
});

pageTest(
  'a marker is picked by a link, and a named mark is drawn and leads back to its range',
  async (page) => {
    const marker = { ph: 'i', name: 'a.b', pid: 1, tid: 1, ts: 80, args: { step: 17 } };
    const server = await serve(chromeTrace([chromeCall('work', 0, 100), marker]), { ranks: 1 });
    const { x, y } = (await show(page, server)).pointAt(80_000n, 0);
    await page.mouse.click(x, Math.min(y, (await geometryOf(page)).rows.top) - 12);
    await page.getByRole('tabpanel').getByText('17').waitFor();
    await assertLinkShowsTheSame(page, 'slot');

    await open(page, 'range=20000_30000');
    await page.keyboard.press('m');
    await page.getByLabel('Name of the mark').waitFor();
    await page.keyboard.insertText('slow & <b>late</b>');
    await page.keyboard.press('Enter');
    await assertAddress(page, { marks: '20000_30000 slow & <b>late</b>' });
    await open(page, new URLSearchParams({ marks: addressField(page, 'marks') ?? '' }).toString());
    const geometry = await geometryOf(page);
    const flag = { x: geometry.pointAt(20_000n, 0).x + 10, y: geometry.canvas.top };
    while (!(await tipAt(page, flag)).startsWith('slow & <b>late</b>'))
      assert.ok((flag.y += 12) < geometry.rows.top);
    await page.mouse.click(flag.x, flag.y);
    await assertAddress(page, { range: '20000_30000' });
    await page.getByLabel('More panels').selectOption('Marks');
    await button(page, 'Remove').click();
    await assertAddress(page, { marks: null });
  },
);

pageTest('a trace of counters alone opens on them', async (page) => {
  const values = [3, 42].map((used, ts) => ({
    ph: 'C',
    name: 'memory',
    pid: 1,
    ts,
    args: { used, b: 1, c: 2, d: 3 },
  }));
  await show(page, await serve(chromeTrace([...values, { ...values[0], ts: 5 }]), { ranks: 1 }));
  assert.equal(await page.getByRole('tab', { selected: true }).innerText(), 'Counters');
  assert.deepEqual((await tableValues(page, 'max')).flat().sort(), ['1', '2', '3', '42']);
  assert.equal(await page.getByRole('checkbox', { checked: true }).count(), 3);
  await page.getByLabel('More panels').selectOption('Trace');
  await page.getByText(/^0 ns to 5(\.001)? µs$/).waitFor();
});
