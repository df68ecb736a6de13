import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import older from 'playwright-for-firefox';
import type { Box, Point } from '../src/base/geometry';
import { type Span, TimeScale } from '../src/base/time';

export type { Browser, Page };

export const PATIENCE_MS = 120_000;
const FLAGS = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map(
  (name) => `--disable-${name}`,
);

/** Firefox then fetches nothing of its own accord, and starts no processes in advance. */
const PREFERENCES = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'browser.region.update.enabled': false,
  'browser.region.network.url': '',
  'browser.topsites.contile.enabled': false,
  'dom.push.connection.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'dom.ipc.processPrelaunch.enabled': false,
  'browser.newtab.preload': false,
};

/** The first of `names` on the PATH, unless the environment's `variable` names a program. */
function programPath(variable: string, names: readonly string[]): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env[variable] ?? candidates.find((candidate) => existsSync(candidate));
  if (path === undefined) throw new Error(`Install ${names.join(' or ')}, or set ${variable}.`);
  return path;
}

/** A headless Chromium. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: programPath('RANKSCOPE_BROWSER', ['chromium', 'chromium-browser', 'google-chrome']),
    args: [...FLAGS, '--no-first-run', '--disable-lcd-text', '--enable-precise-memory-info'],
  });
}

/**
 * A headless Firefox as Mozilla releases it, driven through WebDriver BiDi. That takes an older Playwright,
 * since later ones send commands that Firefox 140 lacks, and Debian 12 has that without its security updates.
 */
export async function launchFirefox(): Promise<Browser> {
  const browser = await older._bidiFirefox.launch({
    channel: 'moz-firefox',
    executablePath: programPath('RANKSCOPE_FIREFOX', ['firefox-esr', 'firefox']),
    firefoxUserPrefs: PREFERENCES,
    env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1' },
  });
  return browser as unknown as Browser;
}

/** Where the timeline shows what, in coordinates of the page. */
export interface Geometry {
  readonly canvas: Box;
  readonly rows: Box;
  readonly pins: Box;
  readonly rowHeight: number;
  /** Of the flame charts in the list. */
  readonly levelHeight: number;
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
  const { canvas, time, rows, pins, level } = await page.locator('#timeline').evaluate((element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const { time, rows, pins, level } = element.dataset;
    return { canvas: { left, top, width, height }, time, rows, pins, level };
  });
  const [from = 0n, to = 0n] = time?.split(' ').map(BigInt) ?? [];
  const [left = 0, top = 0, width = 0, height = 0, rowHeight = 0] = rows?.split(' ').map(Number) ?? [];
  const box = { left: canvas.left + left, top: canvas.top + top, width, height };
  const scale = new TimeScale({ from, to }, box.left, width);
  const pointAt = (at: bigint, place: number): Point => ({
    x: scale.xOf(at),
    y: box.top + (place + 0.5) * rowHeight,
  });
  const [pinsTop = 0, pinsHeight = 0] = pins?.split(' ').map(Number) ?? [];
  return {
    canvas,
    rows: box,
    pins: { ...box, top: canvas.top + pinsTop, height: pinsHeight },
    rowHeight,
    levelHeight: Number(level),
    span: scale.span,
    pointAt,
  };
}
