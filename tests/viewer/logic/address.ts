import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Selection_Order } from 'proto/scope_pb';
import { addressOf, viewAt } from 'viewer/src/state/address';
import { FIRST_VIEW, type View } from 'viewer/src/state/view';

test('the first view has an empty address', () => {
  assert.equal(addressOf(FIRST_VIEW), '');
});

test('every part of a view survives its address', () => {
  const view: View = {
    span: { from: -(2n ** 62n) - 1n, to: 2n ** 62n + 1n },
    range: { from: 5n, to: 6n },
    base: { from: 1n, to: 3n },
    picked: { kind: 'slot', track: 7, depth: 0, span: { from: 5n, to: 5n } },
    marks: [
      { span: { from: -4n, to: 9n }, name: 'step 1.5 & more' },
      { span: { from: 2n, to: 3n }, name: '' },
    ],
    coloring: 'waiting',
    depth: 0,
    search: '/a&b=#%+ é/',
    filter: '0-7,12',
    under: '=solve',
    order: Selection_Order.MOST_WAITING,
    rowHeight: 0.00125,
    scroll: 40,
    expanded: [],
    pinned: [3, 1],
    pinScroll: 40,
    folded: [{ first: 0, count: 4 }],
    hidden: ['flows'],
    counters: [2],
    panel: 'none',
    settings: { 'profile.form': 'tree', 'iterations.function': '/a&b=#.+/' },
  };
  const gap = { kind: 'gap', track: 2, time: -3n, span: { from: -5n, to: 8n } } as const;
  for (const one of [view, { ...view, picked: gap }]) assert.deepEqual(viewAt(`#${addressOf(one)}`), one);
});

test('nonsense in an address gives the first view', () => {
  const nonsense =
    'time=9_3&range=1_1&slot=1.x&color=pink&depth=-1&order=constructor&rows=NaN&pins=a&marks=x&folds=3_0&%=%';
  assert.deepEqual(viewAt(nonsense), FIRST_VIEW);
});
