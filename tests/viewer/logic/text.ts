import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { Column_Kind } from 'proto/table_pb';
import { briefName, formatBytes, formatDuration, formatExact } from 'viewer/src/base/format';
import { attributeFacts } from 'viewer/src/data/facts';
import { parseRanges } from 'viewer/src/data/scope';
import { commandLine, shellWord } from 'viewer/src/state/command';
import { csvOf } from 'viewer/src/ui/csv';

test('times keep every digit, and durations about four', () => {
  assert.equal(formatExact(9_007_199_254_740_993n), '9007199.254\u202f740\u202f993 s');
  assert.equal(formatExact(-1500n), '-1.5 µs');
  assert.equal(formatExact(0n), '0 ns');
  assert.equal(formatDuration(12_345_678n), '12.35 ms');
  assert.equal(formatDuration(36_000_000_000_000n), '36,000 s');
  assert.equal(formatBytes(1536n), '1.5 KiB');
});

test('a brief name keeps what tells functions apart', () => {
  assert.equal(briefName('/usr/lib/torch/nn/module.py(1511): _call_impl'), 'module.py(1511): _call_impl');
  assert.equal(briefName('void at::fill<float>(int)'), 'at::fill<float>(int)');
  for (const name of ['operator/(a, b)', 'void ', 'jit/add']) assert.equal(briefName(name), name);
});

test('a shell reads back each word, and pasting one presses no key', () => {
  const words = [
    'plain',
    '',
    'a b',
    "it's",
    '$(id) `id` $HOME *',
    '=x',
    '~',
    'two\nlines\\',
    '\x1b[2J\u009b!',
    'é\u202e',
  ];
  const line = words.map(shellWord).join(' ');
  assert.doesNotMatch(line, /\p{C}/u);
  assert.deepEqual(
    execFileSync('bash', ['-c', `printf '%s\\0' ${line}`])
      .toString()
      .split('\0')
      .slice(0, -1),
    words,
  );
});

test('a command names its sources as paths, and its window exactly', () => {
  assert.equal(
    commandLine('profile', { sources: ['-x', 'my run'] }, { span: { from: -5n, to: 7n }, filter: '0-3, 8' }, [
      '--tree',
    ]),
    "rankscope profile ./-x 'my run' --from=-5ns --to=7ns --processes=0-3,8 --tree",
  );
});

test('CSV quotes text and disarms formulas, but leaves negative numbers', () => {
  const columns = ['name', 'n'].map((name) => ({ name, kind: Column_Kind.TEXT }));
  const rows = [
    { name: '=cmd()', n: -3n },
    { name: 'a,"b"', n: undefined },
  ];
  assert.equal(csvOf({ columns, rows }), 'name,n\n\'=cmd(),-3\n"a,""b""",\n');
});

test('attributes keep the digits of long integers', () => {
  const json = '{"id": 18446744073709551615, "text": "x 18446744073709551615", "real": 0.12345678901234567}';
  assert.deepEqual(attributeFacts(json), [
    ['id', '18446744073709551615'],
    ['text', 'x 18446744073709551615'],
    ['real', '0.12345678901234566'],
  ]);
});

test('a filter is process numbers only if all of it is', () => {
  assert.deepEqual(parseRanges('0-7, 12'), [
    { first: 0, last: 7 },
    { first: 12, last: 12 },
  ]);
  for (const text of ['', 'rank 3', '3,', '7-3']) assert.equal(parseRanges(text), undefined);
});
