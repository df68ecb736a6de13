// For comparing panels with the command line's answers.
import assert from 'node:assert/strict';
import { formatShare } from 'viewer/src/base/format';
import { type Page, settled } from 'viewer/tools/browser';
import { run } from 'viewer/tools/programs';
import { addressField, copiedBy, eventually, tableValues } from './fixtures';

export type Fields = Record<string, string | number | null>;
export type Tables<Name extends string> = Record<Name, [Fields, ...Fields[]]>;

export const timeOf = (row: Fields, column: string): bigint => BigInt(row[column] ?? 0);
export const spanOf = (row: Fields, from: string, to: string) => ({
  from: timeOf(row, from),
  to: timeOf(row, to),
});
export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

/** Replaces the view, as a link would. */
export async function open(page: Page, address: string): Promise<void> {
  await page.evaluate((fragment) => (location.hash = fragment), address);
  await settled(page);
}

export function assertAddress(page: Page, fields: Record<string, string | number | null>): Promise<void> {
  return eventually(() => {
    for (const [name, value] of Object.entries(fields))
      assert.equal(addressField(page, name), value === null ? null : `${value}`, name);
  });
}

/** Only the rows on screen are in the page, so three are compared. */
export function assertTable(page: Page, rows: readonly Fields[], ...columns: string[]): Promise<void> {
  const expected = rows
    .slice(0, 3)
    .map((row) => columns.map((name) => `${row[name] ?? ''}${name.endsWith('_ns') ? ' ns' : ''}`));
  assert.ok(expected.length > 1);
  return eventually(async () =>
    assert.deepEqual((await tableValues(page, ...columns)).slice(0, expected.length), expected),
  );
}

/** Runs what "Copy as command" gives. */
export async function copiedAnswer(page: Page): Promise<unknown> {
  const [program = '', ...words] = (await copiedBy(page, 'Copy as command')).split(' ');
  return JSON.parse(await run(program, ...words, '--format=json'));
}

/** Sweeps the pointer over a plot, across or down at `offset`, until its tooltip matches. Returns the tooltip. */
export async function hoverOver(
  page: Page,
  plot: string,
  wanted: RegExp,
  way: { x: number } | { y: number },
) {
  const canvas = page.getByRole('img', { name: plot });
  const position = await canvas.evaluate(
    async (element, { source, line }) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      for (let step = 0; step < ('x' in line ? height : width); step += 3) {
        const point = { x: step, y: step, ...line };
        element.dispatchEvent(
          new PointerEvent('pointermove', { clientX: left + point.x, clientY: top + point.y }),
        );
        await Promise.resolve();
        if (new RegExp(source).test(document.querySelector('[role=tooltip]')?.textContent ?? ''))
          return point;
      }
      throw new Error(`No tooltip matches ${source}.`);
    },
    { source: wanted.source, line: way },
  );
  await canvas.hover({ position });
  return { text: await page.getByRole('tooltip').innerText(), click: () => canvas.click({ position }) };
}

/** The open panel's legend has these parts' shares of their sum. */
export async function assertParts(page: Page, times: Record<string, number>): Promise<void> {
  const total = Object.values(times).reduce((all, time) => all + time);
  const large = Object.entries(times).filter(([, time]) => time > total / 100);
  assert.ok(large.length > 1);
  await eventually(async () => {
    for (const [part, time] of large)
      assert.equal(await page.locator(`[data-part=${part}] strong`).innerText(), formatShare(time / total));
  });
}

/** The pieces of a stacked bar are as wide as these times are long. */
export async function assertBar(page: Page, place: number, times: readonly number[]): Promise<void> {
  const widths = await page
    .locator('.stacked')
    .nth(place)
    .evaluate((bar) => [...bar.children].map((piece) => piece.getBoundingClientRect().width));
  const sharesOf = (values: readonly number[]) =>
    values.map((value) => value / values.reduce((a, b) => a + b));
  const expected = sharesOf(times.filter((time) => time > 0));
  assert.equal(widths.length, expected.length);
  sharesOf(widths).forEach((share, index) => assert.ok(Math.abs(share - (expected[index] ?? 0)) < 0.01));
}
