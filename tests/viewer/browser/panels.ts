import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, scratchFolder } from 'viewer/tools/programs';
import {
  addressField,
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
  const geometry = await show(page, server);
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
  await show(page, server);
  await page.getByRole('button', { name: 'Tree' }).click();
  const expected = (await server.ask<ProfileRow[]>('profile', '--tree')).map(shownAs);
  await eventually(async () =>
    assert.deepEqual((await tableValues(page, ...COLUMNS)).slice(0, 3), expected.slice(0, 3)),
  );
  await page.getByLabel('Callees').first().click();
  await eventually(async () => assert.deepEqual(await tableValues(page, ...COLUMNS), expected.slice(0, 1)));
});

pageTest('the spread of a function leads to the straggler', async (page) => {
  await show(page, await solver());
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
  await show(page, server);
  const [program = '', ...words] = (await copiedBy(page, 'Copy as command')).split(' ');
  const rows = JSON.parse(await run(program, ...words, '--format=json')) as Record<string, unknown>[];
  assert.equal(rows.find((row) => row.function === 'smooth')?.category, 'io');
});
