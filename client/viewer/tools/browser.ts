import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import type { Box, Point } from '../src/base/geometry';
import { type Span, TimeScale } from '../src/base/time';

export type { Browser, Page };

export const PATIENCE_MS = 120_000;
const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map(
  (name) => `--disable-${name}`,
);

/** Headless. RANKSCOPE_BROWSER names the program if it is not on the PATH. */
export function launchBrowser(): Promise<Browser> {
  const candidates = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.RANKSCOPE_BROWSER ?? candidates.find((path) => existsSync(path));
  if (executablePath === undefined) throw new Error('Install Chromium, or set RANKSCOPE_BROWSER.');
  return chromium.launch({
    executablePath,
    args: [...FLAGS, '--no-first-run', '--disable-lcd-text', '--enable-precise-memory-info'],
  });
}

/** Where the timeline shows what, in coordinates of the page. */
export interface Geometry {
  readonly canvas: Box;
  readonly rows: Box;
  readonly rowHeight: number;
  readonly span: Span;
  /** The middle of a plain row, if no row above it is expanded and the list is not scrolled. */
  pointAt(time: bigint, place: number): Point;
}

/** Waits until the timeline and the panels have all their answers. */
export async function settled(page: Page): Promise<void> {
  await page.evaluate(async (patience) => {
    const deadline = performance.now() + patience;
    for (let quietFrames = 0; quietFrames < 3; await new Promise(requestAnimationFrame)) {
      const isIdle = document.querySelector('#timeline') && !document.querySelector('[aria-busy=true]');
      quietFrames = isIdle ? quietFrames + 1 : 0;
      if (performance.now() > deadline)
        throw new Error(`The viewer did not settle: ${document.body.innerText}`);
    }
  }, PATIENCE_MS);
}

export async function geometryOf(page: Page): Promise<Geometry> {
  await settled(page);
  const { canvas, time, rows } = await page.locator('#timeline').evaluate((element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return { canvas: { left, top, width, height }, time: element.dataset.time, rows: element.dataset.rows };
  });
  const [from = 0n, to = 0n] = time?.split(' ').map(BigInt) ?? [];
  const [left = 0, top = 0, width = 0, height = 0, rowHeight = 0] = rows?.split(' ').map(Number) ?? [];
  const box = { left: canvas.left + left, top: canvas.top + top, width, height };
  const scale = new TimeScale({ from, to }, box.left, width);
  const pointAt = (at: bigint, place: number): Point => ({
    x: scale.xOf(at),
    y: box.top + (place + 0.5) * rowHeight,
  });
  return { canvas, rows: box, rowHeight, span: scale.span, pointAt };
}
