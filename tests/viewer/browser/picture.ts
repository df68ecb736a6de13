import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cssColor } from 'viewer/src/base/color';
import { formatExact } from 'viewer/src/base/format';
import { upTo } from 'viewer/src/base/lists';
import { keyOf, lengthOf } from 'viewer/src/base/time';
import { LEVEL_HEIGHT } from 'viewer/src/timeline/flames';
import { CATEGORIES, heatColor } from 'viewer/src/timeline/palette';
import { type Geometry, geometryOf, type Page, settled } from 'viewer/tools/browser';
import { run, scratchFolder, type Server, synthesise } from 'viewer/tools/programs';
import {
  addressField,
  type CliSlot,
  chromeCall,
  chromeTrace,
  colorsAt,
  copiedBy,
  eventually,
  legendColors,
  middleOf,
  mainTest,
  pageTest,
  pixelsOfPng,
  RANKS,
  serve,
  show,
  solver,
  STRAGGLER,
  watchTexts,
  windowOptions,
} from './fixtures';

const PLAIN = 'hide=messages.collectives';

/** The first twentieth of the run. */
async function opening(server: Server): Promise<string> {
  const info = await server.ask<{ begin_ns: number; end_ns: number }>('info');
  return `time=${info.begin_ns}_${info.begin_ns + Math.floor((info.end_ns - info.begin_ns) / 20)}`;
}

/** The calls that lie wholly on screen and are wide enough to aim at. */
async function wideSlots(server: Server, { span, rows }: Geometry, ...options: string[]): Promise<CliSlot[]> {
  const least = `--min-length=${Math.ceil((12 * lengthOf(span)) / rows.width)}ns`;
  const slots = await server.ask<CliSlot[]>('slots', ...windowOptions(span), least, ...options);
  return slots.filter((slot) => slot.begin_ns >= span.from && slot.end_ns <= span.to);
}

async function assertPainted(page: Page, slots: CliSlot[], yOf: (slot: CliSlot) => number): Promise<void> {
  const [geometry, legend] = [await geometryOf(page), await legendColors(page)];
  const points = slots.map((slot) => ({ x: geometry.pointAt(middleOf(slot), 0).x, y: yOf(slot) }));
  assert.ok(new Set(slots.map((slot) => legend.get(slot.function))).size > 1);
  assert.deepEqual(
    await colorsAt(page, points),
    slots.map((slot) => legend.get(slot.function)),
  );
}

mainTest('rows and flame charts have the colours of the calls that the command line lists', async (page) => {
  const server = await solver();
  const geometry = await show(page, server, `${await opening(server)}&depth=2&${PLAIN}`);
  const { rows, rowHeight } = geometry;
  const slots = await wideSlots(server, geometry);
  await assertPainted(
    page,
    slots.filter(({ depth }) => depth === 2),
    ({ track }) => rows.top + track * rowHeight + 1,
  );

  await page.mouse.click(rows.left - 100, rows.top + 5);
  await page.mouse.move(0, 0);
  await assertPainted(
    page,
    slots.filter(({ track }) => track === 0),
    ({ depth }) => rows.top + depth * LEVEL_HEIGHT,
  );
});

pageTest('colours follow the category, and the user', async (page) => {
  const server = await solver();
  const geometry = await show(page, server, `${await opening(server)}&${PLAIN}`);
  const [slot] = await wideSlots(server, geometry, '--function=MPI_Allreduce');
  assert.ok(slot);
  const point = {
    ...geometry.pointAt(middleOf(slot), 0),
    y: geometry.rows.top + slot.track * geometry.rowHeight + 1,
  };
  await page.getByLabel('Colour of MPI_Allreduce').fill('#123456');
  await page.reload();
  assert.deepEqual(await colorsAt(page, [point]), ['#123456']);
  await page.getByRole('button', { name: 'Category' }).click();
  assert.deepEqual(await colorsAt(page, [point]), [cssColor(CATEGORIES[1].color)]);

  const background = async () => (await colorsAt(page, [{ x: 2, y: point.y }]))[0];
  const light = await background();
  await page.getByLabel('Light or dark').click();
  await eventually(async () => assert.notEqual(await background(), light));
});

pageTest('colouring by waiting tells work from waiting', async (page) => {
  const server = await solver();
  const geometry = await show(page, server, `${await opening(server)}&color=waiting&${PLAIN}`);
  const slots = await wideSlots(server, geometry);
  const points = ['smooth', 'MPI_Allreduce'].map((name) => {
    const slot = slots.find((candidate) => candidate.function === name);
    assert.ok(slot);
    return {
      ...geometry.pointAt(middleOf(slot), 0),
      y: geometry.rows.top + slot.track * geometry.rowHeight + 1,
    };
  });
  assert.deepEqual(await colorsAt(page, points), [cssColor(heatColor(0)), cssColor(heatColor(1))]);
});

pageTest(
  'flame charts and searches keep the waiting colours, and a callee has its caller’s category',
  async (page) => {
    const calls = [
      chromeCall('main', 0, 300),
      chromeCall('work', 0, 100),
      chromeCall('MPI_Wait', 100, 200),
      chromeCall('poll', 200, 100),
    ];
    const server = await serve(chromeTrace(calls));
    const [working, waiting] = [0, 1].map((share) => cssColor(heatColor(share)));
    const colors = async (view: string, y: number) => {
      await page.goto('about:blank');
      const geometry = await show(page, server, view);
      return colorsAt(
        page,
        [90_000n, 290_000n].map((time) => ({ x: geometry.pointAt(time, 0).x, y: geometry.rows.top + y })),
      );
    };
    assert.deepEqual(await colors('color=waiting&flames=0', 1), [working, waiting]);
    assert.deepEqual(await colors('color=waiting&flames=0', LEVEL_HEIGHT + 1), [working, waiting]);
    assert.deepEqual(await colors('color=waiting&flames=&search=main', 1), [working, waiting]);
    const [faded, match] = await colors('color=waiting&flames=&search=poll', 1);
    assert.ok(match === waiting && faded !== working);
    assert.equal(
      (await colors('color=category&flames=0', 2 * LEVEL_HEIGHT + 1))[1],
      cssColor(CATEGORIES[1].color),
    );
  },
);

mainTest('a message is an arrow, which leads to its other end', async (page) => {
  const server = await solver();
  type Message = Record<'from_track' | 'to_track' | 'send_ns' | 'receive_ns', number>;
  const [message] = await server.ask<Message[]>('messages', '--limit=1');
  assert.ok(message);
  const [send, receive] = [BigInt(message.send_ns), BigInt(message.receive_ns)];
  const geometry = await show(
    page,
    server,
    `time=${keyOf({ from: 2n * send - receive, to: 2n * receive - send })}`,
  );
  const [from, to] = [
    geometry.pointAt(send, message.from_track),
    geometry.pointAt(receive, message.to_track),
  ];
  await page.mouse.click(0.7 * from.x + 0.3 * to.x, 0.7 * from.y + 0.3 * to.y);
  await page
    .getByRole('tabpanel')
    .getByText(`at ${formatExact(receive)}`)
    .waitFor();
  await page.getByRole('button', { name: 'Go to its end' }).click();
  await eventually(() =>
    assert.match(addressField(page, 'slot') ?? '', new RegExp(`^${message.to_track}\\.`)),
  );
});

pageTest('tracks are filtered, and sorted by waiting', async (page) => {
  await show(page, await solver());
  const assertTopRow = (rank: number) =>
    eventually(async () => {
      const { rows } = await geometryOf(page);
      await page.mouse.move(rows.left - 60, rows.top + 5);
      assert.match(await page.getByRole('tooltip').innerText(), new RegExp(`rank ${rank}\\b`, 'i'));
    });
  await page.getByLabel('Order of tracks').selectOption('Least waiting first');
  await assertTopRow(STRAGGLER);
  await page.getByLabel('Filter tracks').fill(`${RANKS - 1}`);
  await assertTopRow(RANKS - 1);
});

pageTest('a straggler among more tracks than pixels is in the first picture', async (page) => {
  const options =
    '--format hpctoolkit --ranks 5000 --steps 1 --sample-period 2ms --fault straggler:3456 --slowdown 2';
  const { rows, rowHeight } = await show(page, await serve(await synthesise('wide', options)));
  assert.ok(Math.abs(rowHeight * 5000 - rows.height) < 2);
  const tips = [];
  for (const offset of [-2, -1, 0, 1, 2]) {
    await page.mouse.move(rows.left - 40, rows.top + 3456 * rowHeight + offset);
    await settled(page);
    tips.push(await page.getByRole('tooltip').innerText());
  }
  assert.match(tips.join(), /rank 3456\b/);
});

pageTest('a saved picture has the timeline, the name of the trace and the legend', async (page) => {
  const server = await solver();
  const drawnTexts = await watchTexts(page);
  const { canvas, rows } = await show(page, server, `${await opening(server)}&${PLAIN}`);
  const legend = await legendColors(page);
  const line = await colorsAt(
    page,
    upTo(canvas.width).map((x) => ({ x: canvas.left + x, y: rows.top + 3 })),
  );
  await drawnTexts();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByLabel('Save as PNG').click(),
  ]);
  const pixels = await pixelsOfPng(page, readFileSync(await download.path()));
  const title = pixels.findIndex((row) => row.join() === line.join()) - (rows.top - canvas.top);
  assert.ok(title > 20 && new Set(pixels.slice(0, 20).flat()).size > 1, 'the timeline lies below a title');
  const below = new Set(pixels.slice(title + canvas.height).flat());
  const texts = await drawnTexts();
  assert.ok(legend.size > 3);
  for (const [name, color] of legend) assert.ok(below.has(color) && texts.includes(name), name);
  const { name } = await server.ask<{ name: string }>('info');
  assert.ok(texts.some((text) => text.startsWith(`${name} `)));
});

pageTest('the copied command renders the view', async (page) => {
  await show(page, await solver(), 'time=20000000_80000000&color=category&depth=2&order=least_waiting');
  const [program = '', ...words] = (await copiedBy(page, 'Copy the command that renders')).split(' ');
  assert.deepEqual(words.slice(2, -2), [
    '--from=20000000ns',
    '--to=80000000ns',
    '--color=category',
    '--depth=2',
    '--sort=least-waiting',
  ]);
  const output = join(scratchFolder(), 'view.png');
  await run(program, ...words.slice(0, -1), output);
  const pixels = (await pixelsOfPng(page, readFileSync(output))).flat();
  const shareOf = (color: number): number => {
    const wanted = cssColor(color);
    return pixels.filter((pixel) => pixel === wanted).length / pixels.length;
  };
  assert.ok(shareOf(CATEGORIES[0].color) > 0.1 && shareOf(CATEGORIES[1].color) > 0.001);
});

mainTest('thin rows have the colours of the calls too', async (page) => {
  const server = await solver();
  const geometry = await show(page, server, `${await opening(server)}&depth=2&rows=4&${PLAIN}`);
  assert.equal(geometry.rowHeight, 4);
  const slots = (await wideSlots(server, geometry)).filter(({ depth }) => depth === 2);
  await assertPainted(page, slots, ({ track }) => geometry.rows.top + track * 4 + 1);
});
