import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test, type TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Point } from 'viewer/src/base/geometry';
import type { Span } from 'viewer/src/base/time';
import {
  type Browser,
  geometryOf,
  launchBrowser,
  type Page,
  PATIENCE_MS,
  settled,
} from 'viewer/tools/browser';
import { scratchFolder, Server, synthesise } from 'viewer/tools/programs';

export const RANKS = 8;
export const STRAGGLER = 5;

export interface CliSlot {
  track: number;
  depth: number;
  function: string;
  begin_ns: number;
  end_ns: number;
}

const cleanUps: (() => Promise<void>)[] = [];
after(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

/** Made by the first test that needs it. */
export function shared<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

export async function serve(...args: Parameters<typeof Server.start>): Promise<Server> {
  const server = await Server.start(...args);
  cleanUps.push(() => server.stop());
  return server;
}

export function traceFile(name: string, content: string): string {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export const chromeTrace = (events: readonly object[]): string =>
  traceFile('trace.json', JSON.stringify({ traceEvents: events }));

/** A call for `chromeTrace`, in microseconds. */
export const chromeCall = (name: string, ts: number, dur: number, pid = 1, tid = 1) => ({
  ph: 'X',
  name,
  pid,
  tid,
  ts,
  dur,
});

const browser = shared(async (): Promise<Browser> => {
  const launched = await launchBrowser();
  cleanUps.push(() => launched.close());
  return launched;
});

export const solverTrace = shared(() =>
  synthesise('solver', `--ranks ${RANKS} --ranks-per-host 4 --steps 40 --fault straggler:${STRAGGLER}`),
);
export const solver = shared(async () => serve(await solverTrace()));

/** A test with a fresh browser profile. Any error in the page, a broken security policy included, fails it. */
export function pageTest(name: string, body: (page: Page, test: TestContext) => Promise<void>): void {
  test(name, async (running) => {
    const context = await (
      await browser()
    ).newContext({
      viewport: { width: 1280, height: 800 },
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    const errors: string[] = [];
    context.setDefaultTimeout(PATIENCE_MS);
    context.on('weberror', (error) => errors.push(error.error().message));
    context.on('console', (message) => {
      if (message.type() === 'error' && !message.text().startsWith('WebSocket connection'))
        errors.push(message.text());
    });
    try {
      await body(await context.newPage(), running);
      assert.deepEqual(errors, []);
    } finally {
      await context.close();
    }
  });
}

/** Opens the viewer, with `view` in its address. */
export async function show(page: Page, server: Server, view = '') {
  await page.goto(`${server.url}&${view}`);
  return geometryOf(page);
}

/** Waits until the assertions in `check` hold. */
export async function eventually(check: () => Promise<void> | void): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(30);
    }
  }
}

export const addressField = (page: Page, name: string): string | null =>
  new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);

export const windowOptions = ({ from, to }: Span): string[] => [`--from=${from}ns`, `--to=${to}ns`];
export const middleOf = (slot: CliSlot): bigint => (BigInt(slot.begin_ns) + BigInt(slot.end_ns)) / 2n;
export const addressOfSlot = (slot: CliSlot): string =>
  `${slot.track}.${slot.depth}.${slot.begin_ns}_${slot.end_ns}`;

/** The timeline's colours at points of the page, as "#rrggbb". */
export async function colorsAt(page: Page, points: readonly Point[]): Promise<string[]> {
  await settled(page);
  return page.locator('#timeline').evaluate((canvas: HTMLCanvasElement, places) => {
    const { left, top } = canvas.getBoundingClientRect();
    const pixels = canvas.getContext('2d')?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    return places.map(({ x, y }) => {
      const start = 4 * (Math.floor(y - top) * canvas.width + Math.floor(x - left));
      return `#${[0, 1, 2].map((channel) => pixels[start + channel]?.toString(16).padStart(2, '0')).join('')}`;
    });
  }, points);
}

/** The legend's colours by function name. */
export async function legendColors(page: Page): Promise<Map<string, string>> {
  await settled(page);
  const entries = await page
    .locator('.functions li')
    .evaluateAll((items) =>
      items.map((item) => [item.textContent, item.querySelector('input')?.value ?? ''] as const),
    );
  return new Map(entries);
}

/** The exact values in some columns of the open panel's table. */
export function tableValues(page: Page, ...columns: string[]): Promise<string[][]> {
  return page
    .locator('tbody tr:has(td)')
    .evaluateAll(
      (rows, names) =>
        rows.map((row) =>
          names.map((name) => row.querySelector<HTMLElement>(`[data-column=${name}]`)?.title ?? ''),
        ),
      columns,
    );
}

export async function tipAt(page: Page, { x, y }: Point): Promise<string> {
  await page.mouse.move(x, y);
  await settled(page);
  return (await page.getByRole('tooltip').allInnerTexts()).join();
}

export async function drag(page: Page, from: Point, to: Point): Promise<void> {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 2 });
  await page.mouse.up();
}

export async function copiedBy(page: Page, button: string): Promise<string> {
  await page.evaluate(() => navigator.clipboard.writeText(''));
  await page.getByRole('button', { name: button }).click();
  let text = '';
  await eventually(async () => assert.ok((text = await page.evaluate(() => navigator.clipboard.readText()))));
  return text;
}
