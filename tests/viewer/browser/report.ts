import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { BIN, scratchFolder } from 'viewer/tools/programs';
import { pageTest, show, solver, solverTrace } from './fixtures';

declare const REPOSITORY: string;

pageTest('the saved report is that of the command line, and loads nothing', async (page) => {
  const server = await solver();
  await show(page, server, 'range=100000000_200000000&filter=4-5');
  const [download, expected] = await Promise.all([
    page.waitForEvent('download'),
    server.print(
      'report',
      '--from=100000000ns',
      '--to=200000000ns',
      '--processes=4-5',
      '--as=html',
      '--output=-',
    ),
    page.getByRole('button', { name: 'Save a report' }).click(),
  ]);
  const file = join(scratchFolder(), download.suggestedFilename());
  await download.saveAs(file);
  assert.equal(readFileSync(file, 'utf8'), expected);

  const reader = await page.context().newPage();
  const loaded: string[] = [];
  reader.on('request', (request) => loaded.push(request.url()));
  await reader.setViewportSize({ width: 680, height: 900 }); // A sheet of A4 within its margins.
  await reader.emulateMedia({ media: 'print' });
  await reader.goto(pathToFileURL(file).href);
  assert.deepEqual(
    loaded.filter((url) => !url.startsWith('data:')),
    [pathToFileURL(file).href],
  );
  const { widths, overflows } = await reader.evaluate(() => ({
    widths: [...document.images].map((image) => image.naturalWidth),
    overflows: document.documentElement.scrollWidth > innerWidth,
  }));
  assert.ok(widths.length > 2 && widths.every((width) => width >= 1000), widths.join());
  assert.equal(overflows, false);
});

const NOTEBOOK_CELL = `
import sys, rankscope
trace = rankscope.Trace(sys.argv[1], program=sys.argv[2], cache_dir=sys.argv[3])
print(trace.view()._repr_html_(), flush=True)
sys.stdin.read()`;

pageTest('a notebook on another port shows the viewer', async (page) => {
  const words = ['-B', '-c', NOTEBOOK_CELL, await solverTrace(), join(BIN, 'rankscope'), scratchFolder()];
  const env = { ...process.env, PYTHONPATH: join(REPOSITORY, 'client/python') };
  const kernel = spawn('python3', words, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = once(kernel, 'exit');
  const [output] = (await Promise.race([once(kernel.stdout, 'data'), ended])) as unknown[];
  const notebook = createServer((_, response) =>
    response.setHeader('Content-Type', 'text/html').end(String(output)),
  );
  try {
    await once(notebook.listen(0, '127.0.0.1'), 'listening');
    await page.goto(`http://localhost:${(notebook.address() as AddressInfo).port}/`);
    await page.frameLocator('iframe').locator('#timeline').waitFor();
  } finally {
    notebook.close();
    kernel.stdin.end();
    await ended;
  }
});
