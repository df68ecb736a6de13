// Usage: npm run bench -- TRACE [--ranks N] [--cache-dir DIR]
// Pans and zooms in a 1920 x 1080 window, directly and through a slow link, and prints the times as JSON.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type Browser, geometryOf, launchBrowser, type Page, settled } from './browser';
import { frameWork } from './frame_work';
import { Server, userPath } from './programs';
import { slowLink } from './slow_link';

const SLOW_LINK = { roundTripMs: 100, megabitsPerSecond: 20 };
const REPEATS = 8;

/** Kept in the page, in milliseconds since it began to load. */
interface Log {
  lastInput: number;
  pictures: { at: number; state: string; time: string }[];
}
declare const log: Log;

function keepLog(): void {
  const kept: Log = { lastInput: 0, pictures: [] };
  Object.assign(window, { log: kept });
  for (const type of ['wheel', 'keyup', 'pointerup', 'popstate']) {
    addEventListener(type, ({ timeStamp }) => (kept.lastInput = timeStamp), { capture: true });
  }
  new MutationObserver(() => {
    const { picture = '', time = '' } = document.querySelector<HTMLElement>('#timeline')?.dataset ?? {};
    kept.pictures.push({ at: performance.now(), state: picture, time });
  }).observe(document, { subtree: true, attributeFilter: ['data-picture'] });
}

/** From the last input, or from the start of loading, until the final view was painted without gaps, and sharp. */
async function delays(page: Page): Promise<{ coarse: number; sharp: number }> {
  await settled(page);
  const { lastInput, pictures } = await page.evaluate(() => ({ ...log, pictures: log.pictures.splice(0) }));
  const final = pictures.filter(({ at, time }) => at >= lastInput && time === pictures.at(-1)?.time);
  const until = (...states: string[]): number =>
    (final.find(({ state }) => states.includes(state))?.at ?? NaN) - lastInput;
  return { coarse: until('coarse', 'sharp'), sharp: until('sharp') };
}

function summary(values: readonly number[]): Record<string, number> {
  const sorted = [...values].sort((a, b) => a - b);
  const at = (share: number): number => Number(sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(1));
  return { median: at(0.5), p95: at(0.95), max: at(1), count: values.length };
}

async function open(browser: Browser, url: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await page.addInitScript(keepLog);
  await page.goto(url);
  return page;
}

async function hold(page: Page, key: string, ms: number): Promise<void> {
  await page.keyboard.down(key);
  await sleep(ms);
  await page.keyboard.up(key);
}

async function pointAt(page: Page, share: number): Promise<void> {
  const { rows } = await geometryOf(page);
  await page.mouse.move(rows.left + share * rows.width, rows.top + rows.height / 2);
}

async function tour(page: Page): Promise<void> {
  await pointAt(page, 0.4);
  for (const [key, ms] of [
    ['w', 1000],
    ['d', 2000],
    ['w', 1500],
    ['a', 2000],
    ['s', 2800],
  ] as const)
    await hold(page, key, ms);
}

/** Zooms in with the wheel, then pans. Each gesture leads to tiles that have not been seen. */
async function gestures(page: Page): Promise<number[]> {
  const times = [];
  for (let round = 0; round < REPEATS; round++) {
    await page.keyboard.press('0');
    await pointAt(page, (round + 0.5) / REPEATS);
    for (const [modifier, delta, notches] of [
      ['Control', -100, 6],
      ['Control', -100, 6],
      ['Shift', 300, 6],
    ] as const) {
      await page.keyboard.down(modifier);
      for (let notch = 0; notch < notches; notch++) await page.mouse.wheel(0, delta);
      times.push((await delays(page)).sharp);
      await page.keyboard.up(modifier);
    }
  }
  return times;
}

/** Zooms in by holding a key, each time to tiles that have not been seen. */
async function keyZooms(page: Page): Promise<number[]> {
  const times = [];
  for (let round = 0; round < REPEATS; round++) {
    await page.keyboard.press('0');
    await pointAt(page, (round + 0.9) / REPEATS);
    await hold(page, 'w', 600 + 100 * round);
    times.push((await delays(page)).sharp);
  }
  return times;
}

/** Loads links to unseen fiftieths of the trace into an empty page, so that nothing can stand in. */
async function jumps(page: Page): Promise<{ coarse: number; sharp: number }[]> {
  const { from, to } = (await geometryOf(page)).span;
  const times = [];
  for (let round = 0n; round < REPEATS; round++) {
    const start = from + ((to - from) * round) / BigInt(REPEATS);
    const order = ['most_waiting', 'least_waiting', 'name', 'host'][Number(round) % 4] ?? '';
    await page.evaluate(
      (view) => (location.hash = view),
      `time=${start}_${start + (to - from) / 50n}&order=${order}`,
    );
    times.push(await delays(page));
  }
  return times;
}

/** Of the main thread, with its typed arrays. */
function heapMegabytes(page: Page): Promise<number> {
  return page.evaluate(
    () => (performance as unknown as { memory: { usedJSHeapSize: number } }).memory.usedJSHeapSize / 1e6,
  );
}

async function measureDirect(browser: Browser, url: string) {
  const page = await open(browser, url);
  const first = await delays(page);
  const heaps: Promise<number>[] = [];
  // A sample that fails must not hide the error that closed the page.
  const sampler = setInterval(() => heaps.push(heapMegabytes(page).catch(() => NaN)), 500).unref();
  const sharp = await gestures(page);
  await page.keyboard.press('0');
  const work = await frameWork(browser, page, () => tour(page));
  const sharpAfterKey = await keyZooms(page);
  clearInterval(sampler);
  const result = {
    first_picture_ms: Math.round(first.coarse),
    first_sharp_picture_ms: Math.round(first.sharp),
    frame_work_ms: summary(work.wallMs),
    frame_cpu_ms: summary(work.cpuMs),
    sharp_after_wheel_ms: summary(sharp),
    sharp_after_key_ms: summary(sharpAfterKey),
    peak_heap_mb: Math.round(Math.max(...(await Promise.all(heaps)))),
  };
  await page.close();
  return result;
}

async function measureSlow(browser: Browser, server: Server) {
  const link = await slowLink(server.port, SLOW_LINK);
  const page = await open(browser, server.url.replace(`:${server.port}`, `:${link.port}`));
  const first = await delays(page);
  const times = await jumps(page);
  await page.close();
  link.close();
  return {
    round_trip_ms: SLOW_LINK.roundTripMs,
    megabits_per_second: SLOW_LINK.megabitsPerSecond,
    first_picture_ms: Math.round(first.coarse),
    coarse_after_jump_ms: summary(times.map(({ coarse }) => coarse)),
    sharp_after_jump_ms: summary(times.map(({ sharp }) => sharp)),
  };
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ranks: { type: 'string' }, 'cache-dir': { type: 'string' } },
});
const [trace] = positionals;
if (trace === undefined) throw new Error('Name the trace to measure with.');
const cacheDir = values['cache-dir'] && userPath(values['cache-dir']);
const server = await Server.start(userPath(trace), { ranks: Number(values.ranks ?? 2), cacheDir });
const browser = await launchBrowser();
try {
  const { tracks } = await server.ask<{ tracks: number }>('info');
  const direct = await measureDirect(browser, server.url);
  const slow = await measureSlow(browser, server);
  console.log(JSON.stringify({ tracks, browser: browser.version(), direct, slow_link: slow }, null, 2));
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
