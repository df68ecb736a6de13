import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { ReplySchema, RequestSchema } from 'proto/rankscope_pb';
import { lengthOf } from 'viewer/src/base/time';
import { geometryOf } from 'viewer/tools/browser';
import { chromeCall, chromeTrace, eventually, pageTest, serve, show, solver, solverTrace } from './fixtures';

pageTest('without the right token nothing is shown, until it is pasted', async (page) => {
  const server = await solver();
  await page.goto(`http://127.0.0.1:${server.port}/`);
  await page.getByRole('heading', { name: 'This server needs its token' }).waitFor();
  await page.getByLabel('Token').fill('guess');
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Wrong token' }).waitFor();
  assert.equal(await page.locator('#timeline').count(), 0);
  await page.getByLabel('Token').fill(server.url);
  await page.keyboard.press('Enter');
  assert.ok(lengthOf((await geometryOf(page)).span) > 0);
});

pageTest("an import's progress is shown until the trace is open", async (page) => {
  // A real import would be over too soon, so the question about the trace is held up on its way.
  const held: (() => void)[] = [];
  await page.routeWebSocket(/ws$/, (socket) => {
    const upstream = socket.connectToServer();
    socket.onMessage((message) => {
      const { id, body } = fromBinary(RequestSchema, Buffer.from(message));
      const forward = () => {
        upstream.send(message);
      };
      if (body.case === 'info') {
        const progress = { case: 'progress', value: { stage: 'reading', fraction: 0.25 } } as const;
        socket.send(Buffer.from(toBinary(ReplySchema, create(ReplySchema, { id, body: progress }))));
        held.push(forward);
      } else forward();
    });
  });
  await page.goto((await solver()).url);
  await page.getByRole('heading', { name: 'Opening the trace' }).waitFor();
  assert.match(await page.getByRole('main').innerText(), /reading\s+25 %/i);
  for (const release of held) release();
  assert.ok(lengthOf((await geometryOf(page)).span) > 0);
});

pageTest(
  'when the whole trace follows a preview, the view stays, and a banner offers the rest',
  async (page) => {
    // A real import would be over too soon. So the trace poses as its own preview, with a tenth of its time.
    let endImport: (() => void) | undefined;
    await page.routeWebSocket(/ws$/, (socket) => {
      const upstream = socket.connectToServer();
      socket.onMessage((message) => {
        const request = fromBinary(RequestSchema, Buffer.from(message));
        const forward = () => {
          upstream.send(Buffer.from(toBinary(RequestSchema, { ...request, preview: false })));
        };
        if (request.body.case === 'info' && !request.preview) endImport = forward;
        else forward();
      });
      let isFirstInfo = true;
      upstream.onMessage((message) => {
        const reply = fromBinary(ReplySchema, Buffer.from(message));
        if (reply.body.case === 'info' && isFirstInfo) {
          isFirstInfo = false;
          Object.assign(reply.body.value, {
            preview: true,
            provisional: true,
            endNs: 10_000n,
            focusEndNs: 10_000n,
          });
        }
        socket.send(Buffer.from(toBinary(ReplySchema, reply)));
      });
    });
    const trace = chromeTrace([chromeCall('early', 0, 10), chromeCall('late', 10, 90)]);
    await page.goto((await serve(trace, { ranks: 1 })).url);
    await page.getByText('This provisional picture').waitFor();
    await eventually(async () =>
      assert.equal(await page.locator('#timeline').getAttribute('data-time'), '0 10000'),
    );
    const before = await page.locator('#timeline').boundingBox();
    assert.ok(endImport);
    endImport();

    await page.getByText("still cover only 10.00 µs of the trace's 100.0 µs").waitFor();
    assert.deepEqual((await geometryOf(page)).span, { from: 0n, to: 10_000n });
    assert.equal((await page.locator('#timeline').boundingBox())?.y, before?.y);
    await page.getByRole('button', { name: 'Show the whole trace' }).click();
    assert.deepEqual((await geometryOf(page)).span, { from: 0n, to: 100_000n });
    assert.equal(await page.getByText('The import is complete').count(), 0);
  },
);

pageTest('a lost server is announced, and the view returns with it', async (page) => {
  const server = await serve(await solverTrace());
  const before = await show(page, server, 'time=20000000_30000000');
  await server.stop();
  await page.getByText('Connection lost').waitFor();
  await serve(await solverTrace(), { token: server.token, port: server.port });
  await page.getByText('Connection lost').waitFor({ state: 'detached' });
  assert.deepEqual((await geometryOf(page)).span, before.span);
  await page.keyboard.press('0');
  assert.ok(lengthOf((await geometryOf(page)).span) > lengthOf(before.span));
});

pageTest('behind a path prefix, all that is loaded comes from under it; warnings are shown', async (page) => {
  const trace = chromeTrace([0, 1, 2].map((ts) => ({ ph: 'X', name: 'work', pid: 1, tid: 1, ts, dur: 1 })));
  writeFileSync(trace, readFileSync(trace).subarray(0, -10));
  const server = await serve(trace, { words: ['--public-url', 'http://localhost/user/me/proxy/'] });
  const base = `127.0.0.1:${server.port}/user/me/proxy/`;
  const loaded: string[] = [];
  page.on('request', (request) => loaded.push(request.url()));
  page.on('websocket', (socket) => loaded.push(socket.url()));
  await page.goto(`http://${base}#token=${server.token}`);
  const { warnings } = await server.ask<{ warnings: { message: string }[] }>('info');
  assert.ok(warnings[0]);
  await page.getByRole('button', { name: /\d warning/ }).click();
  await page.getByText(warnings[0].message).waitFor();
  assert.ok(loaded.includes(`ws://${base}ws`));
  assert.deepEqual(
    loaded.filter((url) => !url.includes(`://${base}`)),
    [],
  );
});

pageTest('an empty trace says so', async (page) => {
  await page.goto((await serve(chromeTrace([]))).url);
  await page.getByRole('heading', { name: 'This trace is empty' }).waitFor();
});
