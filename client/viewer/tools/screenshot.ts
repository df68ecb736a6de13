// Usage: npm run screenshot -- OUTPUT.png [--trace PATH] [--view FRAGMENT] [--dark]
// Without a trace it shows a synthetic run in which rank 5 is slow.
import { parseArgs } from 'node:util';
import { launchBrowser, settled } from './browser';
import { Server, synthesise, userPath } from './programs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { trace: { type: 'string' }, view: { type: 'string' }, dark: { type: 'boolean' } },
});
const [output] = positionals;
if (output === undefined) throw new Error('Name the PNG file to write.');

const trace = values.trace
  ? userPath(values.trace)
  : await synthesise('demo', '--ranks 16 --steps 6 --fault straggler:5');
const view = values.view ?? (values.trace ? '' : 'time=65000000_112000000&flames=5');
const [server, browser] = await Promise.all([Server.start(trace), launchBrowser()]);
try {
  const page = await browser.newPage({
    viewport: { width: 1280, height: 800 },
    colorScheme: values.dark ? 'dark' : 'light',
  });
  await page.goto(`${server.url}&${view}`);
  await settled(page);
  await page.screenshot({ path: userPath(output) });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
