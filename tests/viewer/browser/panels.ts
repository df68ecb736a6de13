import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { upTo } from 'viewer/src/base/lists';
import { settled } from 'viewer/tools/browser';
import { run, scratchFolder } from 'viewer/tools/programs';
import {
  addressField,
  chromeCall,
  chromeTrace,
  copiedBy,
  drag,
  eventually,
  pageTest,
  serve,
  show,
  solver,
  solverTrace,
  STRAGGLER,
  tableValues,
  tipAt,
} from './fixtures';

type ProfileRow = Record<'function' | 'calls' | 'inclusive_ns' | 'exclusive_ns', string | number>;

const COLUMNS = ['function', 'calls', 'inclusive_ns', 'exclusive_ns'];
const shownAs = (row: ProfileRow): string[] => [
  `${row.function}`,
  `${row.calls}`,
  `${row.inclusive_ns} ns`,
  `${row.exclusive_ns} ns`,
];

pageTest('a dragged range gives the profile of the command line, sorted and copied', async (page) => {
  const server = await solver();
  const geometry = await show(page, server, 'panel=profile');
  const { rows } = geometry;
  await drag(page, { x: rows.left + 100, y: rows.top + 10 }, { x: rows.left + 400, y: rows.top + 10 });
  await page.getByText('Selected:').waitFor();
  const rangeEnds = () => addressField(page, 'range')?.split('_') ?? [];
  // Until the drag has come to rest, the address holds its first step.
  await eventually(() => assert.ok(geometry.pointAt(BigInt(rangeEnds()[1] ?? 0), 0).x > rows.left + 399));
  const [from, to] = rangeEnds();
  const expected = await server.ask<ProfileRow[]>('profile', `--from=${from ?? ''}ns`, `--to=${to ?? ''}ns`);
  const assertTableIs = (profile: ProfileRow[]) =>
    eventually(async () => {
      const shown = await tableValues(page, ...COLUMNS);
      assert.ok(shown.length >= 5);
      assert.deepEqual(shown, profile.slice(0, shown.length).map(shownAs));
    });
  await assertTableIs(expected);
  await page.getByRole('button', { name: 'Total time' }).click();
  await assertTableIs([...expected].sort((a, b) => Number(b.inclusive_ns) - Number(a.inclusive_ns)));

  const csv = (await copiedBy(page, 'Copy as CSV')).trim().split('\n');
  assert.deepEqual(
    csv.map((line) => line.split(',').slice(0, 4)),
    [COLUMNS, ...expected.map((row) => shownAs(row).map((value) => value.replace(/ ns$/, '')))],
  );
  const [program = '', ...words] = (await copiedBy(page, 'Copy as command')).split(' ');
  assert.deepEqual(JSON.parse(await run(program, ...words, '--format=json')), expected);

  await page.keyboard.press('Escape');
  await page.getByText('Whole trace').waitFor();
});

pageTest('the call tree is that of the command line, and its nodes close', async (page) => {
  const server = await solver();
  await show(page, server, 'panel=profile');
  await page.getByRole('button', { name: 'Tree' }).click();
  const expected = (await server.ask<ProfileRow[]>('profile', '--tree')).map(shownAs);
  await eventually(async () =>
    assert.deepEqual((await tableValues(page, ...COLUMNS)).slice(0, 3), expected.slice(0, 3)),
  );
  await page.getByLabel('Callees').first().click();
  await eventually(async () => assert.deepEqual(await tableValues(page, ...COLUMNS), expected.slice(0, 1)));
});

pageTest('the spread of a function leads to the straggler', async (page) => {
  await show(page, await solver(), 'panel=profile');
  await page.getByRole('cell', { name: 'smooth', exact: true }).click();
  await page.getByRole('heading', { name: 'Spread of smooth' }).waitFor();
  await page.getByRole('button', { name: new RegExp(`^most .*process ${STRAGGLER}`) }).click();
  await eventually(() => assert.equal(addressField(page, 'flames'), `${STRAGGLER}`));
});

pageTest('the thread table is that of the command line, and groups by node', async (page) => {
  const server = await solver();
  await show(page, server, 'panel=tracks');
  const tracks = await server.ask<{ name: string; host: string }[]>('tracks');
  const expected = tracks.slice(0, 5).map(({ name, host }) => [name, host]);
  await eventually(async () =>
    assert.deepEqual((await tableValues(page, 'name', 'host')).slice(0, 5), expected),
  );
  await page.getByRole('button', { name: 'Nodes' }).click();
  const hosts = [...new Set(tracks.map(({ host }) => host))].map((host) => [host, '4']);
  await eventually(async () => assert.deepEqual(await tableValues(page, 'host', 'tracks'), hosts));
});

pageTest('a copied command reads the trace as the server does', async (page) => {
  const rules = join(scratchFolder(), 'rules');
  writeFileSync(rules, 'io smooth\n');
  const server = await serve(await solverTrace(), { words: ['--categories', rules] });
  await show(page, server, 'panel=profile');
  const [program = '', ...words] = (await copiedBy(page, 'Copy as command')).split(' ');
  const rows = JSON.parse(await run(program, ...words, '--format=json')) as Record<string, unknown>[];
  assert.equal(rows.find((row) => row.function === 'smooth')?.category, 'io');
});

pageTest('a spread counts the processes that never call the function', async (page) => {
  const calls = upTo(600).map((pid) => chromeCall('main', 0, 10_000, pid));
  await show(
    page,
    await serve(chromeTrace([...calls, chromeCall('save', 1000, 2000, 437)])),
    'panel=profile&search==save',
  );
  await page.getByRole('heading', { name: 'Spread of save' }).waitFor();
  await settled(page);
  assert.deepEqual(await page.locator('.spread > *').allInnerTexts(), [
    'least 0 (process 0)',
    'median 0',
    'most 2.000 ms (process 437)',
  ]);
});

pageTest('a copied table has every row, and is about the present selection', async (page) => {
  const steps = upTo(3000).map((step) => chromeCall('step', 10 * step, 9));
  const threads = upTo(2100).map((tid) => chromeCall('rest', 0, 1, 2, tid));
  const server = await serve(chromeTrace([...steps, ...threads]));
  const copiedRows = async () => (await copiedBy(page, 'Copy as CSV')).trim().split('\n').slice(1);
  await show(page, server, 'panel=tracks');
  assert.equal((await copiedRows()).length, 2101);

  // The server's replies are held back while `isHeld`.
  let isHeld = false;
  const held: (() => void)[] = [];
  await page.routeWebSocket(/./, (socket) => {
    socket.connectToServer().onMessage((reply) => {
      if (isHeld) held.push(() => socket.send(reply));
      else socket.send(reply);
    });
  });
  await page.goto('about:blank');
  await show(page, server, 'panel=iterations&filter=0');
  assert.equal((await copiedRows()).length, 3000);
  isHeld = true;
  await page.evaluate(() => (location.hash = 'panel=iterations&filter=0&range=0_70000'));
  const copied = copiedRows();
  await page.getByText('Copying…').waitFor();
  isHeld = false;
  for (const release of held) release();
  assert.equal((await copied).length, 7);
});

pageTest('a profile that is cut short says so, keeps its shares, and is copied whole', async (page) => {
  const calls = upTo(25_000).map((index) => chromeCall(`f${index}`, index, 1));
  await show(page, await serve(chromeTrace([...calls, chromeCall('long', 25_000, 25_000)])), 'panel=profile');
  await page.getByText('Only the first 20,000 rows').waitFor();
  assert.equal(await page.locator('[data-column=exclusive_ns] .share').first().innerText(), '50.0 %');
  assert.equal((await copiedBy(page, 'Copy as CSV')).trim().split('\n').length, 1 + 25_001);
});

pageTest('each number of a counter has its own unit, and a counter says whose it is', async (page) => {
  const server = await solver();
  type Summary = Record<'name' | 'unit' | 'owner', string> & { counter: number; accumulated: boolean };
  const summaries = await server.ask<Summary[]>('counters', '--processes=3');
  const [growing, level] = [true, false].map((kind) =>
    summaries.find(({ accumulated }) => accumulated === kind),
  );
  assert.ok(growing && level);
  const { rows } = await show(page, server, `panel=counters&filter=3&counters=${growing.counter}`);
  const shown = ({ name }: Summary, column: string) =>
    page.getByRole('row', { name }).locator(`[data-column=${column}]`).innerText();
  const unitOf = async (summary: Summary, column: string) => (await shown(summary, column)).split(' ').at(-1);
  assert.deepEqual(
    [
      await unitOf(growing, 'mean'),
      await unitOf(growing, 'total'),
      await unitOf(level, 'mean'),
      await unitOf(level, 'total'),
    ],
    [`${growing.unit}/s`, growing.unit, level.unit, `${level.unit}·s`],
  );
  assert.match(await shown(growing, 'owner'), /rank 3\b/i);
  const tip = await tipAt(page, { x: rows.left + rows.width / 2, y: rows.top - 12 });
  assert.ok(tip.startsWith(`${growing.name} of ${growing.owner}`), tip);
});
