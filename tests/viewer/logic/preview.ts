import assert from 'node:assert/strict';
import { test } from 'node:test';
import { carriedTimes, stayingSpan } from 'viewer/src/state/preview';
import { FIRST_VIEW } from 'viewer/src/state/view';

test('the times chosen in a preview are the same moments in the trace', () => {
  const marks = [{ span: { from: 3n, to: 4n }, name: 'here' }];
  const view = { ...FIRST_VIEW, span: { from: 0n, to: 10n }, marks, scroll: 40 };
  assert.deepEqual(
    { ...view, ...carriedTimes(view, 200n, true) },
    { ...view, span: { from: 200n, to: 210n }, marks: [{ span: { from: 203n, to: 204n }, name: 'here' }] },
  );
  assert.equal(carriedTimes(view, 0n, false).scroll, 0);
  assert.deepEqual({ ...FIRST_VIEW, ...carriedTimes(FIRST_VIEW, 200n, false) }, FIRST_VIEW);
});

test("an untouched view stays at a preview's time, unless that is as good as all of the trace", () => {
  const home = { from: 0n, to: 1000n };
  assert.deepEqual(stayingSpan({ from: 20n, to: 1000n }, home), { from: 20n, to: 1000n });
  assert.deepEqual(stayingSpan({ from: 500n, to: 1500n }, home), { from: 500n, to: 1500n });
  assert.equal(stayingSpan({ from: 2n, to: 997n }, home), undefined);
});
