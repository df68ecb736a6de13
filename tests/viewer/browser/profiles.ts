// Flame graphs, profiles against a base, the filter, and long names, on two runs whose times are known.
import assert from 'node:assert/strict';
import { type Page, settled } from 'viewer/tools/browser';
import { assertAddress, button, open } from './answers';
import { chromeCall, chromeTrace, eventually, pageTest, serve, show, tableValues } from './fixtures';

const KERNEL = `void kernel<${'at::native::Functor<float>, '.repeat(200)}int>()`;

/** In microseconds, `solve` takes 500 besides its `copy`, and `save` 100 besides its own. */
function rank(pid: number, copying: number, saving: number): object[] {
  const solved = 500 + copying;
  return [
    { ph: 'M', name: 'process_name', pid, args: { name: `rank ${pid}` } },
    { ph: 'M', name: 'thread_name', pid, tid: 1, args: { name: 'main thread' } },
    { ...chromeCall('PyTorch Profiler (0)', 0, 5000, pid, 2), cat: 'Trace' },
    chromeCall('main', 0, solved + 100 + saving + 10, pid),
    chromeCall('solve', 0, solved, pid),
    chromeCall('copy', 500, copying, pid),
    chromeCall('save', solved, 100 + saving, pid),
    chromeCall('copy', solved + 100, saving, pid),
    chromeCall(KERNEL, solved + 100 + saving, 10, pid),
  ];
}

/** Level, name and microseconds. It checks that each is as wide as its time is long. */
async function framesOf(page: Page, graph: string): Promise<string[]> {
  await settled(page);
  const frames = await page
    .getByRole('group', { name: graph, exact: true })
    .getByRole('button')
    .evaluateAll((buttons: HTMLElement[]) =>
      buttons.map((frame) => ({
        name: `${frame.dataset.level} ${frame.getAttribute('aria-label')?.slice(0, 5).trim()}`,
        time: Number(frame.dataset.ns) / 1000,
        width: frame.getBoundingClientRect().width,
      })),
    );
  const [top] = frames;
  for (const { time, width } of frames) assert.ok(top && Math.abs(width - (top.width * time) / top.time) < 1);
  return frames.map(({ name, time }) => `${name} ${time}`);
}

const assertFrames = (page: Page, graph: string, expected: string) =>
  eventually(async () => assert.equal((await framesOf(page, graph)).join(', '), expected));

const CHECKS: Record<string, (page: Page) => Promise<void>> = {
  async 'a flame graph goes down, up and around a function, and follows the selection'(page) {
    await open(page, 'panel=flame');
    await assertFrames(
      page,
      'Top down',
      '0 All t 3030, 1 main 3030, 2 solve 2400, 2 save 600, 2 void 30, 3 copy 900, 3 copy 300',
    );
    await button(page, 'Bottom up').click();
    await page.getByRole('group', { name: 'Bottom up' }).getByLabel('copy').click();
    const callers = '0 copy 1200, 1 solve 900, 1 save 300, 2 main 900, 2 main 300';
    await assertFrames(page, 'Bottom up', callers);
    await button(page, 'Its callers and callees').click();
    await assertFrames(page, 'Callers', callers);
    await page.getByRole('group', { name: 'Callers' }).getByLabel('save').click();
    await assertFrames(page, 'Callees', '0 save 600, 1 copy 300');
    await assertAddress(page, { 'flame.form': 'around', 'flame.function': 'save' });
    await open(page, 'panel=flame&range=400000_600000&filter=1');
    await assertFrames(page, 'Top down', '0 All t 200, 1 main 200, 2 solve 200, 3 copy 100');
  },

  async 'its colours tell what has grown and shrunk since a baseline of another size'(page) {
    await open(page, 'panel=flame');
    const redness = (name: string) =>
      page.getByLabel(name, { exact: true }).evaluate((frame) => {
        const [red = 0, , blue = 0] =
          getComputedStyle(frame).backgroundColor.match(/\d+/g)?.map(Number) ?? [];
        return red - blue;
      });
    assert.ok((await redness('solve')) > 40 && (await redness('save')) < -40);
    assert.ok(Math.abs(await redness(KERNEL)) < 15);
    await page.getByLabel('solve', { exact: true }).hover();
    assert.match(await page.getByRole('tooltip').innerText(), /In the base\s+1.800 ms\s+Change\s+\+600.0 µs/);
  },

  async "the profile is not headed by the profiler's span, and shares are of the work"(page) {
    await open(page, 'panel=profile');
    assert.deepEqual((await tableValues(page, 'function')).flat().slice(0, 2), ['solve', 'copy']);
    assert.equal(await page.locator('[data-column=exclusive_ns] .share').first().innerText(), '49.5 %');
    await page.getByRole('heading', { name: 'Spread of solve' }).waitFor();
  },

  async 'a rank that the baseline lacks has its profile'(page) {
    await open(page, 'panel=profile&filter=2');
    await page.getByText(/Not compared: the baseline .* lacks these tracks/).waitFor();
    assert.deepEqual((await tableValues(page, 'function', 'exclusive_ns'))[0], ['solve', '500000 ns']);
    await page.getByRole('tab', { name: 'Compare' }).click();
    await page.getByText('in the baseline, the trace has no process 2').waitFor();
  },

  async 'the profile says what it is compared with, and clears a marked base'(page) {
    await open(page, 'panel=profile&base=0_100000&range=0_300000');
    await page.getByText('the marked base: 100.0 µs from 0 on').waitFor();
    await eventually(async () => assert.deepEqual((await tableValues(page, 'change_ns'))[0], ['600000 ns']));
    await button(page, 'Clear the base').click();
    await assertAddress(page, { base: null });
    await page.getByText('the same time and tracks of the baseline').waitFor();
  },

  async 'a corrected filter leaves no error, names a rank exactly, and ends with "Show all"'(page) {
    await open(page, 'panel=tracks');
    await page.getByLabel('Filter tracks').fill('/(/');
    await page.getByRole('alert').waitFor();
    await page.getByLabel('Filter tracks').fill('=rank 2');
    const ranks = async () => [...new Set((await tableValues(page, 'process_name')).flat())];
    await eventually(async () => assert.deepEqual(await ranks(), ['rank 2']));
    await settled(page);
    assert.equal(await page.locator('[role=alert], .error').count(), 0);
    await button(page, 'Show all').click();
    await eventually(async () => assert.deepEqual(await ranks(), ['rank 0', 'rank 1', 'rank 2']));
    assert.equal(await page.getByLabel('Filter tracks').inputValue(), '');
  },

  async "a kernel's long name leaves its begin and length in sight"(page) {
    await open(page, 'panel=details&slot=0.1.1000000_1010000');
    const box = await page.getByRole('tabpanel').getByText('Length').boundingBox();
    assert.ok(box && box.y + box.height < 800);
    await page.getByText('Whole name').click();
    assert.equal(await page.locator('.whole-name').innerText(), KERNEL);
  },
};

pageTest('profiles and flame graphs', async (page, context) => {
  const baseline = chromeTrace([0, 1].flatMap((pid) => rank(pid, 100, 300)));
  const trace = chromeTrace([0, 1, 2].flatMap((pid) => rank(pid, 300, 100)));
  await show(page, await serve(trace, { words: ['--baseline', baseline] }));
  for (const [name, check] of Object.entries(CHECKS)) await context.test(name, () => check(page));
});
