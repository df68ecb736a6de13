// The GPU panel, launches and gaps against the command line, on one training run with a slow loader.
import assert from 'node:assert/strict';
import { formatDuration } from 'viewer/src/base/format';
import { keyOf } from 'viewer/src/base/time';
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
  open,
  spanOf,
  type Tables,
  timeOf,
} from './answers';
import {
  addressOfSlot,
  type CliSlot,
  eventually,
  middleOf,
  pageTest,
  serve,
  show,
  windowOptions,
} from './fixtures';

type Gpus = Tables<'devices' | 'idle'>;

const SLOW = 1;
const PARTS = ['compute_ns', 'exposed_communication_ns', 'exposed_copy_ns', 'idle_ns'];
/** A clock is ahead, so that the server reads windows differently from the timeline. */
const RUN = `--format chrome --ranks 3 --steps 3 --fault straggler:${SLOW} --fault clock-skew:${SLOW}`;

const section = (page: Page, title: string) =>
  page.locator('section.column', { has: page.getByRole('heading', { name: title }) });

async function largestIdling(server: Server): Promise<Fields> {
  const [row] = (await server.ask<Gpus>('gpu', `--processes=${SLOW}`)).idle;
  assert.deepEqual([row.cause, row.function], ['host', 'load_batch']);
  return row;
}

/** Zooms in on an instant, and clicks it on a track. */
async function clickAt(page: Page, time: bigint, track: number): Promise<void> {
  await open(page, `time=${time - 50_000n}_${time + 50_000n}&flames=&hide=flows.collectives`);
  const { x, y } = (await geometryOf(page)).pointAt(time, track);
  await page.mouse.click(x, y);
  await page.getByRole('heading', { name: 'A gap in this stream' }).waitFor();
}

const CHECKS: Record<string, (page: Page, server: Server) => Promise<void>> = {
  async 'each GPU has a bar, and a cause of idling leads to its example'(page, server) {
    const { devices } = await server.ask<Gpus>('gpu');
    const idle = await largestIdling(server);
    await open(page, 'flames=');
    await page.getByRole('tab', { name: 'GPU' }).click();
    await assertTable(
      page,
      devices,
      'process',
      'span_ns',
      'idle_ns',
      'mean_launch_delay_ns',
      'mean_queue_length',
    );
    const sumOf = (part: string): number => devices.reduce((all, row) => all + Number(row[part]), 0);
    await assertParts(page, Object.fromEntries(PARTS.map((part) => [part, sumOf(part)])));
    await assertBar(
      page,
      SLOW,
      PARTS.map((part) => Number(devices[SLOW]?.[part])),
    );
    const cause = section(page, `of process ${SLOW}`).locator('tbody tr:has(td)').first();
    assert.ok((await cause.innerText()).includes(formatDuration(timeOf(idle, 'idle_ns'))));
    await cause.click();
    await assertAddress(page, {
      range: keyOf(spanOf(idle, 'example_from_ns', 'example_to_ns')),
      search: '=load_batch',
      flames: idle.host_track ?? null,
    });
  },

  async 'GPU time is shown by iteration, and by operator'(page) {
    await open(page, 'panel=gpu');
    await page.getByText('Whole trace').waitFor();
    await button(page, 'By iteration').click();
    await assertTable(page, ((await copiedAnswer(page)) as Gpus).devices, 'iteration', 'process', 'idle_ns');
    await button(page, 'Operators').click();
    await assertTable(
      page,
      (await copiedAnswer(page)) as Fields[],
      'function',
      'gpu_exclusive_ns',
      'launches',
    );
    await button(page, 'Launch tree').click();
    const [root, child] = (await copiedAnswer(page)) as [Fields, Fields];
    await assertTable(page, [root, child], 'function', 'gpu_inclusive_ns');
  },

  async 'an operator leads to its kernels, and a kernel back to its launch and operator'(page, server) {
    const [{ function: name }] = await server.ask<[Fields]>('profile', '--launched', '--function=aten::');
    const [call] = await server.ask<[CliSlot]>('slots', `--function==${name}`, '--processes=0');
    const scope = [...windowOptions(spanOf({ ...call }, 'begin_ns', 'end_ns')), '--processes=0'];
    const tree = await server.ask<Fields[]>('profile', '--launched', '--tree', ...scope);
    const [launch, kernel] = tree.slice(-2) as [Fields, Fields];
    await open(page, `panel=details&slot=${addressOfSlot(call)}`);
    const launched = section(page, 'Launched on the GPU');
    assert.ok((await launched.innerText()).includes(formatDuration(timeOf(launch, 'gpu_inclusive_ns'))));
    await launched.getByTitle(`${kernel.function}`).click();
    await page.getByRole('heading', { name: `${kernel.function}` }).waitFor();
    const callers = section(page, 'Launched by').getByRole('button');
    assert.deepEqual((await callers.allInnerTexts()).slice(0, 2), ['cudaLaunchKernel', name]);
    await callers.nth(1).click();
    await assertAddress(page, { slot: addressOfSlot(call) });
  },

  async 'a gap says what the host was doing'(page, server) {
    const idle = await largestIdling(server);
    const { from, to } = spanOf(idle, 'example_from_ns', 'example_to_ns');
    await clickAt(page, to - (to - from) / 10n, Number(idle.track));
    assert.match(await page.locator('.reason').innerText(), /GPU is idle here.* The host is in load_batch/);
    const first = await page.locator('td[data-column=idle_ns]').first().getAttribute('title');
    assert.equal(first, `${to - from} ns`);
  },

  async 'a gap says that another stream is busy'(page, server) {
    const [kernel] = await server.ask<[CliSlot]>('search', 'ncclDevKernel', '--longest', '--processes=0');
    await clickAt(page, middleOf(kernel), kernel.track - 1);
    await eventually(async () =>
      assert.match(
        await page.locator('.reason').innerText(),
        /not idle here: it communicates on another stream/,
      ),
    );
  },
};

pageTest('what the viewer says of GPUs is what the command line says', async (page, context) => {
  const server = await serve(await synthesise('training', RUN));
  await show(page, server);
  for (const [name, check] of Object.entries(CHECKS)) await context.test(name, () => check(page, server));
});
