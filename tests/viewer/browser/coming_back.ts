// Restarted servers, silent links, several tabs, and browsers that store nothing.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { upTo } from 'viewer/src/base/lists';
import { geometryOf, type Page, settled } from 'viewer/tools/browser';
import { scratchFolder, type Server } from 'viewer/tools/programs';
import { assertAddress } from './answers';
import { chromeCall, chromeTrace, eventually, legendColors, pageTest, serve, shared, show } from './fixtures';

const VIEW = { time: '20000_60000', panel: 'profile', 'profile.form': 'tree' };
const ADDRESS = new URLSearchParams(VIEW).toString();

const smallTrace = (): string => chromeTrace([chromeCall('first', 0, 50), chromeCall('second', 50, 50)]);
const small = shared(() => serve(smallTrace(), { ranks: 1 }));
const themeOf = (page: Page) => page.locator('html').getAttribute('data-theme');
const recolor = (page: Page, name: string, color: string) =>
  page.locator('.functions li', { hasText: name }).locator('input').fill(color);

/** Starts servers of one trace as a user would, and leaves no keeper of their port behind. */
function sameCommand(test: TestContext) {
  const [trace, runtimeFolder] = [smallTrace(), scratchFolder()];
  const servers: Server[] = [];
  const start = async (): Promise<Server> => {
    const server = await serve(trace, { ranks: 1, runtimeFolder });
    servers.push(server);
    return server;
  };
  /** The door stays, as after `kill`. */
  const endKeepers = async (): Promise<void> => {
    const doors = join(runtimeFolder, 'rankscope-ports');
    for (const door of readdirSync(doors))
      await once(connect(join(doors, door)).resume(), 'close').catch(() => undefined);
  };
  test.after(async () => {
    for (const server of servers) await server.stop();
    await endKeepers();
  });
  return { start, endKeepers };
}

pageTest(
  'the same command brings back the address, the view, the theme and the colours',
  async (page, test) => {
    const { start, endKeepers } = sameCommand(test);
    const first = await start();
    await show(page, first, ADDRESS);
    await page.getByLabel('Light or dark').click();
    await recolor(page, 'first', '#123456');
    await first.stop();
    await page.getByText('run the same command again').waitFor();

    const second = await start();
    assert.equal(second.port, first.port);
    assert.notEqual(second.token, first.token);
    await page.getByRole('heading', { name: 'The server has been started again' }).waitFor();
    const newTab = await page.context().newPage();
    await newTab.goto(second.url);
    for (const tab of [newTab, page]) {
      await tab.bringToFront();
      assert.deepEqual((await geometryOf(tab)).span, { from: 20_000n, to: 60_000n });
      await assertAddress(tab, VIEW);
      assert.equal(await themeOf(tab), 'dark');
      assert.equal((await legendColors(tab)).get('first'), '#123456');
    }
    await newTab.close();

    // The printed address also works in the old tab, and another trace on that port does not inherit the view.
    await second.stop();
    await endKeepers();
    const other = await serve(smallTrace(), { ranks: 1, port: first.port });
    await page.goto(other.url);
    await assertAddress(page, { time: null, panel: null });
    assert.deepEqual((await geometryOf(page)).span, { from: 0n, to: 100_000n });
  },
);

/** A page that stays open, and notes the tokens that other tabs of its address share. */
const EAVESDROPPER = `<link rel="icon" href="data:,"><script>
  heard = [];
  channel = new BroadcastChannel('rankscope token /');
  channel.onmessage = ({ data }) => data.token && heard.push(data.token);
</script>`;

pageTest(
  "a stranger cannot take an ended server's port, and one who had it gets no token",
  async (page, test) => {
    const { start, endKeepers } = sameCommand(test);
    const first = await start();
    await show(page, first);
    await first.stop();
    const stranger = createServer((_, response) => {
      response.writeHead(200, { 'Content-Type': 'text/html', Connection: 'close' }).end(EAVESDROPPER);
    });
    const leave = async (): Promise<void> => {
      stranger.closeAllConnections();
      await new Promise((resolve) => stranger.close(resolve));
    };
    test.after(leave);
    const takePort = () => once(stranger.listen(first.port, '127.0.0.1'), 'listening');
    await assert.rejects(takePort(), { code: 'EADDRINUSE' });

    await endKeepers();
    await takePort();
    await page.reload();
    await leave();
    const open = async (server: Server): Promise<void> => {
      await show(await page.context().newPage(), server);
    };
    const second = await start();
    await open(second);
    assert.notEqual(second.port, first.port);

    // The page does hear a server that is told to take that port, so it would have heard the second.
    const careless = await serve(smallTrace(), { ranks: 1, port: first.port });
    await open(careless);
    await eventually(async () =>
      assert.deepEqual(await page.evaluate('[...new Set(heard)]'), [careless.token]),
    );
  },
);

pageTest('a link that goes silent is noticed within 10 s, and one that is only idle is not', async (page) => {
  let held: (() => void)[] | undefined;
  let owed = 0;
  await page.routeWebSocket(/ws$/, (socket) => {
    const upstream = socket.connectToServer();
    socket.onMessage((request) => {
      owed = 1;
      upstream.send(request);
    });
    upstream.onMessage((reply) => {
      if (held) held.push(() => socket.send(reply));
      else socket.send(reply);
      owed = 0;
    });
  });
  await page.clock.install();
  await show(page, await small());
  const banners = () => page.getByText('Connection lost').count();
  for (const second of upTo(10)) {
    await page.clock.runFor(1000);
    await sleep(20);
    await eventually(() => assert.equal(owed, 0));
    assert.equal(await banners(), 0, `after ${second} s`);
  }
  held = [];
  await page.clock.runFor(10_000);
  assert.equal(await banners(), 1);
  await eventually(() => assert.ok(held?.length));
  for (const release of held.splice(0)) release();
  held = undefined;
  await page.getByText('Connection lost').waitFor({ state: 'detached' });
});

pageTest("tabs keep each other's preferences, and a stale link signs none out", async (page) => {
  const server = await small();
  const stale = `http://127.0.0.1:${server.port}/#token=stale&${ADDRESS}`;
  await show(page, server);
  const other = await page.context().newPage();
  await other.goto(stale);
  await recolor(other, 'first', '#123456');
  await page.bringToFront();
  await page.getByLabel('Light or dark').click();
  await recolor(page, 'second', '#654321');
  await other.close();

  await page.goto(stale);
  await assertAddress(page, VIEW);
  await page.goto(stale.replace('#', '?anew#')); // The query makes the browser load the page again.
  const colors = await legendColors(page);
  assert.deepEqual(
    [await themeOf(page), colors.get('first'), colors.get('second')],
    ['dark', '#123456', '#654321'],
  );
});

pageTest(
  'without storage the viewer works; a wrong token is cleared, and a quoted one is taken',
  async (page) => {
    await page.addInitScript(() => {
      const deny = (): never => {
        throw new DOMException('Denied', 'SecurityError');
      };
      for (const name of ['localStorage', 'sessionStorage', 'BroadcastChannel'])
        Object.defineProperty(window, name, { get: deny });
    });
    const server = await small();
    await page.goto(`http://127.0.0.1:${server.port}/`);
    await page.getByLabel('Token').fill('guess');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Wrong token' }).waitFor();
    assert.equal(await page.getByLabel('Token').inputValue(), '');
    await page.keyboard.insertText(`"${server.token}"`);
    await page.keyboard.press('Enter');
    await settled(page);
    await page.getByLabel('Light or dark').click();
    assert.equal(await themeOf(page), 'dark');
  },
);
