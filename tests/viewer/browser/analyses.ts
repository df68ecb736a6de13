// The panels of the analyses against the command line. They share one page, and one server whose run has a
// straggler, a clock that is a little ahead, and a clean baseline.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { formatCount, formatDuration, formatRate, formatShare } from 'viewer/src/base/format';
import { upTo } from 'viewer/src/base/lists';
import { contains, keyOf } from 'viewer/src/base/time';
import { geometryOf, type Page } from 'viewer/tools/browser';
import { type Server, synthesise } from 'viewer/tools/programs';
import {
  assertAddress,
  assertBar,
  assertParts,
  assertTable,
  button,
  copiedAnswer,
  type Fields,
  hoverOver,
  open,
  spanOf,
  type Tables,
  timeOf,
} from './answers';
import { colorsAt, pageTest, RANKS, serve, show, STRAGGLER } from './fixtures';

const INK = '#1b2028';
const SKEWED = 2;
const RUN = `--ranks ${RANKS} --steps 8`;
const FAULTS = `--fault straggler:${STRAGGLER} --fault clock-skew:${SKEWED} --clock-offset 100us --clock-drift 0`;

const CHECKS: Record<string, (page: Page, server: Server) => Promise<void>> = {
  async 'a finding leads to its evidence, and the list stays'(page, server) {
    const answer = await server.ask<Tables<'findings' | 'notes'>>('diagnose');
    const sentences = () => page.locator('.sentence').allTextContents();
    const expected = answer.findings.map(({ text }) => `${text}`.replaceAll('`', ''));
    const [first] = answer.findings;
    await open(page, 'panel=diagnose');
    assert.deepEqual([first.process, first.function], [STRAGGLER, 'smooth']);
    assert.deepEqual(await sentences(), expected);
    assert.equal(await page.locator('.advice').first().textContent(), `${first.advice}`.replaceAll('`', ''));
    await page.getByText(`${answer.notes[0].text}`).waitFor();

    await page.locator('.sentence').first().click();
    const example = spanOf(first, 'example_from_ns', 'example_to_ns');
    await assertAddress(page, { range: keyOf(example), flames: STRAGGLER, search: '=smooth' });
    await button(page, 'Zoom back').waitFor();
    assert.ok(contains((await geometryOf(page)).span, example));
    assert.deepEqual(await sentences(), expected);
    await button(page, 'Zoom back').click();
    await assertAddress(page, { range: null, time: null, pins: null });
  },

  async 'the account is a bar, also by process, thread and iteration, beside the POP figures'(page, server) {
    const answer = await server.ask<Tables<'account'> & Record<string, unknown>>('diagnose');
    await open(page, 'panel=diagnose');
    await assertParts(
      page,
      Object.fromEntries(answer.account.map(({ part, ns }) => [`${part}_ns`, Number(ns)])),
    );
    await assertBar(
      page,
      0,
      answer.account.map(({ ns }) => Number(ns)),
    );
    for (const figure of ['load_balance', 'serialisation_efficiency', 'transfer_efficiency'])
      assert.equal(
        await page.locator(`[data-column=${figure}]`).innerText(),
        formatShare(Number(answer[figure])),
      );
    for (const [by, key] of [
      ['process', 'process'],
      ['thread', 'track'],
      ['iteration', 'iteration'],
    ] as const) {
      await button(page, `By ${by}`).click();
      const rows = ((await copiedAnswer(page)) as Tables<`by_${typeof by}`>)[`by_${by}`];
      await assertTable(page, rows, key, 'useful_ns', 'waiting_ns');
      // At its left, where the notice of the copy cannot cover it and make Playwright scroll.
      await page.locator(`td[data-column=${key}][title="${rows[0][key] ?? ''}"]`).click();
      await assertAddress(
        page,
        by === 'iteration' ? { range: keyOf(spanOf(rows[0], 'from_ns', 'to_ns')) } : { flames: 0 },
      );
    }
  },

  async 'collectives are summed up, and a row leads to who comes last'(page, server) {
    const rows = await server.ask<[Fields, ...Fields[]]>('collectives', '--summary');
    await open(page, 'panel=collectives');
    await assertTable(page, rows, 'operation', 'count', 'wait_ns', 'transfer_ns', 'bus_bytes_per_s');
    await assertBar(page, 0, [Number(rows[0].wait_ns), Number(rows[0].transfer_ns)]);
    await page.locator('tbody tr:has(td)').first().click();
    await assertAddress(page, { flames: STRAGGLER });
    assert.equal(await page.getByRole('tab', { name: 'GPU' }).count(), 0);
  },

  async 'the critical path is listed, and drawn along the straggler'(page, server) {
    const { functions } = await server.ask<Tables<'functions'>>('critical-path');
    const [call] = await server.ask<[Fields]>('search', '=smooth', '--longest');
    const { from, to } = spanOf(call, 'begin_ns', 'end_ns');
    await open(page, 'panel=critical-path&hide=messages.collectives');
    await assertTable(page, functions, 'function', 'path_ns', 'imbalance_ns');
    const geometry = await geometryOf(page);
    const isCrossed = async (place: number): Promise<boolean> => {
      const { x, y } = geometry.pointAt((from + to) / 2n, place);
      const lowerHalf = upTo(geometry.rowHeight / 2).map((step) => ({ x, y: y + step }));
      return (await colorsAt(page, lowerHalf)).includes(INK);
    };
    assert.deepEqual([await isCrossed(STRAGGLER), await isCrossed(0)], [true, false]);
  },

  async 'the matrix follows "under", and a cell leads to its processes'(page, server) {
    const { cells } = await server.ask<Tables<'cells'>>('matrix', '--under=exchange_halo', '--to=50ms');
    const cell = cells.find((row) => row.from_process === 1 && row.to_process === 0);
    assert.ok(cell);
    await open(page, 'panel=matrix&range=0_50000000');
    await page.getByLabel('Under function').fill('no such function');
    await page.getByText(/No message|no function/i).waitFor();
    await page.getByLabel('Under function').fill('exchange_halo');
    await button(page, 'Waiting').last().click();
    cells.sort((a, b) => Number(b.wait_ns) - Number(a.wait_ns));
    await assertTable(page, cells, 'from_process', 'to_process', 'messages', 'bytes', 'wait_ns');
    const tip = await hoverOver(page, 'Senders by receivers', /process 1 to 0/, { x: 66 });
    assert.ok(tip.text.includes(formatDuration(timeOf(cell, 'wait_ns'))));
    await tip.click();
    await assertAddress(page, { flames: 1, pins: 0 });
  },

  async 'a cell of the iterations leads to that iteration and process'(page, server) {
    const { iterations, cells } = await server.ask<Tables<'iterations' | 'cells'>>('iterations');
    const cell = cells.find((row) => row.iteration === 0 && row.process === STRAGGLER);
    assert.ok(cell);
    await open(page, 'panel=iterations');
    await assertTable(page, iterations, 'iteration', 'median_ns', 'busiest_process');
    const tip = await hoverOver(page, 'Iterations by process', new RegExp(`process ${STRAGGLER}`), { x: 66 });
    assert.ok(tip.text.includes(formatDuration(timeOf(cell, 'busy_ns'))));
    await tip.click();
    await assertAddress(page, { range: keyOf(spanOf(cell, 'from_ns', 'to_ns')), flames: STRAGGLER });
  },

  async 'profiles follow "under", and group by category'(page, server) {
    await open(page, 'panel=profile&under=solve_pressure');
    await assertTable(
      page,
      await server.ask('profile', '--under=solve_pressure'),
      'function',
      'exclusive_ns',
    );
    await button(page, 'Categories').click();
    const categories = await server.ask<Fields[]>('profile', '--under=solve_pressure', '--by=category');
    await assertTable(page, categories, 'category', 'exclusive_ns');
    await button(page, 'Flat').click();
  },

  async "a bar of a function's histogram leads to its longest call"(page, server) {
    const { bins } = await server.ask<Tables<'bins'>>('histogram', '=smooth', '--bins=40');
    await open(page, 'panel=profile&search==smooth');
    await button(page, 'Histogram').click();
    const tip = await hoverOver(page, 'Calls by length', /Calls/, { y: 30 });
    assert.match(tip.text, new RegExp(`Calls\\s+${formatCount(timeOf(bins[0], 'calls'))}\\s`));
    await tip.click();
    await assertAddress(page, { range: keyOf(spanOf(bins[0], 'begin_ns', 'end_ns')) });
  },

  async 'the change from the baseline is ranked, and is in the profile'(page, server) {
    const { functions } = await server.ask<Tables<'functions'>>('compare');
    await open(page, 'panel=compare');
    await assertTable(page, functions, 'function', 'base_exclusive_ns', 'change_ns');
    assert.deepEqual(((await copiedAnswer(page)) as Tables<'functions'>).functions, functions);
    await open(page, 'panel=profile');
    functions.sort((a, b) => Number(b.new_exclusive_ns) - Number(a.new_exclusive_ns));
    await assertTable(page, functions, 'function', 'change_ns');
  },

  async 'two times of one run are compared'(page) {
    await open(page, 'panel=compare&range=20000000_60000000');
    await page.getByText('Selected:').waitFor();
    await button(page, 'Mark as the base').click();
    await assertAddress(page, { base: '20000000_60000000' });
    await open(page, 'panel=compare&base=20000000_60000000&range=100000000_150000000');
    await page.getByText('Selected: 50.00 ms').waitFor();
    const answer = (await copiedAnswer(page)) as Tables<'functions'> & { base_elapsed_ns: number };
    assert.equal(answer.base_elapsed_ns, 40_000_000);
    await assertTable(page, answer.functions, 'function', 'base_exclusive_ns', 'change_ns');
  },

  async 'a skewed clock is shown, with the way to align it'(page, server) {
    const { processes } = await server.ask<Tables<'processes'>>('clocks');
    await open(page, 'panel=clocks');
    processes.sort((a, b) => Math.abs(Number(b.offset_ns)) - Math.abs(Number(a.offset_ns)));
    assert.equal(processes[0].process, SKEWED);
    await assertTable(page, processes, 'process', 'offset_ns', 'evidence');
    await page.getByText(/^rankscope view .* --align-clocks$/).waitFor();
  },

  async 'fitted strings are ready to copy, and missing ones are explained'(page, server) {
    const { fits } = await server.ask<Tables<'fits'>>('fit');
    await page.getByLabel('More panels').selectOption('SimGrid fit');
    await page.getByRole('img', { name: 'Time by size for smpi/ois' }).waitFor();
    const texts = await page.locator('.overhead').allTextContents();
    assert.equal(texts.length, fits.length);
    fits.forEach(({ option, value, note }, index) =>
      assert.ok(texts[index]?.includes(value === null ? `${note}` : `--cfg=${option}:${value}`)),
    );
  },

  async 'a fit is shown for each node'(page, server) {
    const { fits } = await server.ask<Tables<'fits'>>('fit', '--by=host');
    const fit = fits.findLast(({ value }) => value !== null);
    assert.ok(fit && fit.host !== fits[0].host);
    await open(page, 'panel=fit');
    await button(page, 'By node').click();
    await page.getByLabel('Node', { exact: true }).selectOption(`${fit.host}`);
    await page.getByText(`<prop id="${fit.option}" value="${fit.value}"/>`).waitFor();
  },

  async 'a download is what the command line exports'(page, server) {
    await open(page, 'panel=export&range=20000000_30000000&filter=4-5');
    await page.getByText('Selected: 10.00 ms, filtered').waitFor();
    for (const [title, format] of [
      ['Chrome JSON', 'chrome'],
      ['Folded stacks', 'folded'],
    ]) {
      const [download] = await Promise.all([
        page.waitForEvent('download'),
        page.getByRole('group', { name: title }).getByRole('button', { name: 'Download' }).click(),
      ]);
      const cut = ['--from=20ms', '--to=30ms', '--processes=4-5'];
      const expected = await server.print('export', ...cut, `--as=${format}`, '--output=-');
      assert.match(expected, /partition_mesh/);
      assert.equal(readFileSync(await download.path(), 'utf8'), expected);
    }
    await page.getByRole('heading', { name: /Saved .* 2 tracks/ }).waitFor();
  },
};

pageTest('the analyses are those of the command line', async (page, context) => {
  const [trace, base] = await Promise.all([synthesise('slow', `${RUN} ${FAULTS}`), synthesise('clean', RUN)]);
  const server = await serve(trace, { words: ['--baseline', base] });
  await show(page, server);
  for (const [name, check] of Object.entries(CHECKS)) await context.test(name, () => check(page, server));
});

pageTest(
  'a binned matrix opens up and lists the slowest link first, and aligned clocks say so',
  async (page) => {
    const server = await serve(
      await synthesise('many', `--ranks 100 --steps 2 --fault late-sender:1 --fault clock-skew:${SKEWED}`),
      {
        words: ['--align-clocks'],
      },
    );
    await show(page, server, 'panel=matrix');
    await page.getByText('2 processes a cell').waitFor();
    const tip = await hoverOver(page, 'Senders by receivers', /From process 2-3 to 0-1/, { x: 64 });
    await tip.click();
    await assertAddress(page, { filter: '2-3,0-1' });
    const { cells } = await server.ask<Tables<'cells'>>('matrix', '--processes=0-3');
    cells.sort((a, b) => Number(b.bytes) - Number(a.bytes));
    await assertTable(page, cells, 'from_process', 'to_process', 'bytes');

    const timed = cells.filter((cell) => cell.bytes_per_s !== null);
    timed.sort((a, b) => Number(a.bytes_per_s) - Number(b.bytes_per_s));
    await button(page, 'Rate').first().click();
    await assertTable(page, timed, 'transfer_ns', 'bytes_per_s');
    const slowest = await page.locator('td[data-column=bytes_per_s]').first().innerText();
    assert.equal(slowest, formatRate(Number(timed[0]?.bytes_per_s)));

    await open(page, 'panel=clocks');
    await page.getByText('On: all times are corrected').waitFor();
    assert.deepEqual(await copiedAnswer(page), await server.ask('clocks'));
  },
);
