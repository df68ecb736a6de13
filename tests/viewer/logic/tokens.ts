import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tokensIn } from 'viewer/src/net/pasted_token';

test('a token is found in whatever it is pasted with', () => {
  const url = 'http://127.0.0.1:8400/#token=5f0c';
  const bare = [' 5f0c\n', '"5f0c"', "'5f0c'", '“5f0c”', '"token": "5f0c",'];
  const linked = [url, `"${url}"`, `<${url}&time=1_2>`, `Viewer:   ${url}`, `"url":"${url}"}`];
  for (const pasted of [...bare, ...linked]) assert.equal(tokensIn(pasted)[0], '5f0c', pasted);
  assert.equal(tokensIn('http://host/#token=a%22%20b')[0], 'a" b');
  assert.deepEqual(tokensIn('"own"'), ['own', '"own"']);
});
