// What is drawn over and above the rows: collectives, densities and markers.
import assert from 'node:assert/strict';
import { formatExact } from 'viewer/src/base/format';
import type { Point } from 'viewer/src/base/geometry';
import { keyOf } from 'viewer/src/base/time';
import { type Geometry, geometryOf } from 'viewer/tools/browser';
import {
  chromeTrace,
  colorsAt,
  pageTest,
  RANKS,
  serve,
  show,
  solver,
  tipAt,
  windowOptions,
} from './fixtures';

type Member = Record<'track' | 'begin_ns' | 'end_ns' | 'member_begin_ns', number>;

const SECOND_US = 1e6;

/** In the lowest strip. */
const aboveRows = (geometry: Geometry, time: bigint): Point => ({
  x: geometry.pointAt(time, 0).x,
  y: geometry.rows.top - 8,
});

pageTest('a collective is a band from where each member enters it', async (page) => {
  const server = await solver();
  const during = ['--from=50%', '--members', `--limit=${RANKS}`];
  const members = await server.ask<Member[]>('collectives', ...during);
  const first = members.reduce((a, b) => (b.member_begin_ns < a.member_begin_ns ? b : a));
  const [from, to] = [BigInt(first.begin_ns), BigInt(first.end_ns)];
  const time = `time=${keyOf({ from: 2n * from - to, to: 2n * to - from })}`;
  const geometry = await show(page, server, `${time}&hide=messages`);
  for (const { member_begin_ns, track } of members)
    assert.match(await tipAt(page, geometry.pointAt(BigInt(member_begin_ns), track)), /^Collective: /);

  const colorWithin = async () => {
    await page.mouse.move(0, 0);
    const { rows, rowHeight } = await geometryOf(page);
    const { x } = geometry.pointAt((from + to) / 2n, 0);
    return colorsAt(page, [{ x, y: rows.top + first.track * rowHeight + 3 }]);
  };
  const tinted = await colorWithin();
  await page.getByLabel('collectives').uncheck();
  assert.notDeepEqual(await colorWithin(), tinted);
});

pageTest('markers that are too many to draw are counted, and a few are named', async (page) => {
  const marker = (name: string, ts: number) => ({ ph: 'i', name, pid: 1, tid: 1, ts });
  const server = await serve(
    chromeTrace([
      { ph: 'X', name: 'work', pid: 1, tid: 1, ts: 0, dur: 10 * SECOND_US },
      ...Array.from({ length: 600 }, () => marker('burst', 2 * SECOND_US)),
      marker('checkpoint', 8 * SECOND_US),
    ]),
  );
  const [burst, checkpoint] = [2_000_000_000n, 8_000_000_000n];
  const whole = await show(page, server);
  const { x, y } = aboveRows(whole, burst);
  const counts = [];
  for (const offset of [-1, 0, 1, 20]) counts.push(await tipAt(page, { x: x + offset, y }));
  assert.match(counts.join(), /Begin here\s+600\b/);
  assert.match(counts.at(-1) ?? '', /Begin here\s+0$/);

  const near = await show(page, server, `time=${checkpoint - 1000n}_${checkpoint + 1000n}`);
  const tip = await tipAt(page, aboveRows(near, checkpoint));
  assert.ok(tip.startsWith('checkpoint') && tip.includes(formatExact(checkpoint)), tip);
});

pageTest('messages that are too many to read give way to their density', async (page) => {
  const server = await solver();
  const geometry = await show(page, server, 'hide=collectives');
  const messages = await server.ask<{ send_ns: number }[]>('messages', ...windowOptions(geometry.span));
  const sent = BigInt(messages[messages.length >> 1]?.send_ns ?? 0);
  const { x, y } = aboveRows(geometry, sent);
  const tips = [];
  for (const offset of [-1, 0, 1]) tips.push(await tipAt(page, { x: x + offset, y }));
  assert.match(tips.join(), /Messages\s+Begin here\s+[1-9]/);

  const acrossRows = async () => {
    await page.mouse.move(0, 0);
    const { rows, rowHeight } = await geometryOf(page);
    const points = Array.from({ length: rows.width }, (_, step) => rows.left + step);
    return colorsAt(
      page,
      points.map((left) => ({ x: left, y: rows.top + 2 * rowHeight + 3 })),
    );
  };
  const withMessages = await acrossRows();
  await page.getByLabel('messages').uncheck();
  assert.deepEqual(await acrossRows(), withMessages);
});
