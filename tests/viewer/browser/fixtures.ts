import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test, type TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Point } from 'viewer/src/base/geometry';
import { upTo } from 'viewer/src/base/lists';
import type { Span } from 'viewer/src/base/time';
import {
  type Browser,
  geometryOf,
  launchBrowser,
  launchFirefox,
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

const started = (launch: () => Promise<Browser>) =>
  shared(async () => {
    const launched = await launch();
    cleanUps.push(() => launched.close());
    return launched;
  });

/** Firefox has no permissions for the clipboard, so tests that read it run in Chromium alone. */
const ENGINES = {
  chromium: { browser: started(launchBrowser), permissions: ['clipboard-read', 'clipboard-write'] },
  firefox: { browser: started(launchFirefox), permissions: [] },
};

export const solverTrace = shared(() =>
  synthesise('solver', `--ranks ${RANKS} --ranks-per-host 4 --steps 40 --fault straggler:${STRAGGLER}`),
);
export const solver = shared(async () => serve(await solverTrace()));

/** Firefox 140 holds Playwright's own scripts to the page's policy, so they need `eval`. The rest of it stays. */
async function allowEval(context: Awaited<ReturnType<Browser['newContext']>>): Promise<void> {
  await context.route(
    ({ pathname }) => pathname === '/',
    async (route) => {
      const response = await route.fetch();
      const { 'content-security-policy': policy = '', ...others } = response.headers();
      const relaxed = policy.replace('script-src', "script-src 'unsafe-eval'");
      await route.fulfill({ response, headers: { ...others, 'content-security-policy': relaxed } });
    },
  );
}

type PageTest = (page: Page, test: TestContext) => Promise<void>;

/** A test with a fresh browser profile. Any error in the page, a broken security policy included, fails it. */
export function pageTest(name: string, body: PageTest, engine: keyof typeof ENGINES = 'chromium'): void {
  test(name, async (running) => {
    const { browser, permissions } = ENGINES[engine];
    const context = await (
      await browser()
    ).newContext({ viewport: { width: 1280, height: 800 }, permissions });
    if (engine === 'firefox') await allowEval(context);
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

/** A `pageTest` that Firefox runs too. */
export function mainTest(name: string, body: PageTest): void {
  pageTest(name, body);
  pageTest(`${name} (Firefox)`, body, 'firefox');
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

/** Call before the page loads. The returned function gives every text that its canvases have drawn since the last call. */
export async function watchTexts(page: Page): Promise<() => Promise<string[]>> {
  await page.addInitScript(() => {
    const texts = new Set<string>();
    const { prototype } = CanvasRenderingContext2D;
    // eslint-disable-next-line @typescript-eslint/unbound-method -- It is applied to its context below.
    const { fillText } = prototype;
    prototype.fillText = function (...words) {
      texts.add(words[0]);
      fillText.apply(this, words);
    };
    Object.assign(window, { texts });
  });
  return async () => {
    await settled(page);
    return page.evaluate(() => {
      const { texts } = window as unknown as { texts: Set<string> };
      const drawn = [...texts];
      texts.clear();
      return drawn;
    });
  };
}

/** The rows of a PNG file's pixels, as "#rrggbb". */
export async function pixelsOfPng(page: Page, png: Buffer): Promise<string[][]> {
  const { width, text } = await page.evaluate(async (encoded) => {
    const image = await createImageBitmap(
      new Blob([Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))]),
    );
    const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
    canvas?.drawImage(image, 0, 0);
    const bytes = canvas?.getImageData(0, 0, image.width, image.height).data ?? [];
    let raw = '';
    for (let at = 0; at < bytes.length; at += 8192) raw += String.fromCharCode(...bytes.slice(at, at + 8192));
    return { width: image.width, text: btoa(raw) };
  }, png.toString('base64'));
  const hex = Buffer.from(text, 'base64').toString('hex');
  return upTo(hex.length / 8 / width).map((y) =>
    upTo(width).map((x) => `#${hex.slice(8 * (y * width + x), 8 * (y * width + x) + 6)}`),
  );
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
