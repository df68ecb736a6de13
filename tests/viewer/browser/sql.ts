import assert from 'node:assert/strict';
import { settled } from 'viewer/tools/browser';
import { assertAddress, assertTable, button, type Fields } from './answers';
import { addressField, copiedBy, eventually, pageTest, show, solver, tableValues } from './fixtures';

pageTest('a statement gives the rows of the command line, which lead to the timeline', async (page) => {
  const server = await solver();
  const statement = 'SELECT track, function, duration_ns, begin_ns, end_ns FROM slots WHERE track = 3';
  const rows = await server.ask<Fields[]>('sql', statement);
  await show(page, server, 'panel=sql');
  const editor = page.getByRole('textbox', { name: 'Statement' });
  await editor.fill(statement.replace('slots', ''));
  await editor.press('Control+Enter');
  await page.getByText('syntax error (line 1, column').waitFor();
  await editor.fill(statement.slice(0, -12));
  await editor.pressSequentially(statement.slice(-12)); // These keys are also the timeline's.
  await button(page, 'Run').click();
  await assertTable(page, rows, 'track', 'function', 'duration_ns');
  await assertAddress(page, { 'sql.statement': statement, color: null });

  await page.locator('.data-table td[data-column=function]').nth(2).click();
  await assertAddress(page, { range: `${rows[2]?.begin_ns ?? ''}_${rows[2]?.end_ns ?? ''}`, flames: 3 });
  await settled(page);
  await assertTable(page, rows, 'track', 'function', 'duration_ns');
  assert.equal((await copiedBy(page, 'Copy as CSV')).trim().split('\n').length, rows.length + 1);
});

pageTest('a link runs its statement, whose values keep their types, and it can be stopped', async (page) => {
  const values = "SELECT column1 AS x FROM (VALUES (0.5), (9007199254740993), ('<b>'), (NULL))";
  await show(page, await solver(), `panel=sql&sql.statement=${encodeURIComponent(values)}`);
  await eventually(async () =>
    assert.deepEqual((await tableValues(page, 'x')).flat(), ['0.5', '9007199254740993', '<b>', '']),
  );
  await page
    .getByRole('textbox', { name: 'Statement' })
    .fill('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n');
  await button(page, 'Run').click();
  await button(page, 'Stop').click();
  await page.getByText('Stopped.').waitFor();
});

pageTest('every example of SQL is answered', async (page) => {
  await show(page, await solver(), 'panel=sql');
  const examples = page.getByRole('combobox', { name: 'Examples' });
  const titles = await examples.locator('option:not([hidden])').allTextContents();
  assert.ok(titles.length > 3);
  for (const label of titles) {
    const before = addressField(page, 'sql.statement');
    await examples.selectOption({ label });
    await eventually(() => assert.notEqual(addressField(page, 'sql.statement'), before));
    await page.locator('.awaited[aria-busy=false] .data-table').waitFor();
  }
});
