import assert from 'node:assert/strict';
import { test } from 'node:test';
import { groupBy, upTo } from 'viewer/src/base/lists';
import { FlameTree, type Frame, type PathRow } from 'viewer/src/panels/flame_tree';
import { randomNumbers } from './random';

/** Samples of 1 ns each. A stack is a word, outermost first, and few letters make for recursion. */
function randomStacks(random: (below: number) => number): string[] {
  const stack = (): string => upTo(1 + random(5)).reduce((word) => word + 'abc'.charAt(random(3)), '');
  return upTo(1 + random(40)).map(stack);
}

function rowsOf(stacks: readonly string[], depth = 0): PathRow[] {
  const deeper = stacks.filter((stack) => stack.length > depth);
  return [...groupBy(deeper, (stack) => stack.charAt(depth))].flatMap(([name, own]) => [
    {
      depth,
      function: name,
      function_id: name.charCodeAt(0),
      inclusive_ns: BigInt(own.length),
      exclusive_ns: BigInt(own.filter((stack) => stack.length === depth + 1).length),
    },
    ...rowsOf(own, depth + 1),
  ]);
}

function timesBelow(frame: Frame, way = ''): [string, bigint, bigint][] {
  return frame.children.flatMap((child) => [
    [way + child.name, child.time, child.before],
    ...timesBelow(child, way + child.name),
  ]);
}

/** For each beginning of a word, how many words of either side begin so. */
function plainTimes(words: readonly string[], baseWords: readonly string[]): [string, bigint, bigint][] {
  const ways = new Set(words.flatMap((word) => upTo(word.length).map((end) => word.slice(0, end + 1))));
  const count = (all: readonly string[], way: string) =>
    BigInt(all.filter((word) => word.startsWith(way)).length);
  return [...ways].map((way) => [way, count(words, way), 2n * count(baseWords, way)]);
}

const reversed = (word: string): string => word.split('').reverse().join('');

test('every form of flame graph has the times that counting samples gives', () => {
  for (const seed of upTo(100)) {
    const random = randomNumbers(seed);
    const [stacks, base] = [randomStacks(random), randomStacks(random)];
    const tree = new FlameTree(rowsOf(stacks), rowsOf(base), (time) => 2n * time);
    const { callers, callees } = tree.around('b');
    const forms: [Frame, (stack: string) => string | undefined][] = [
      [tree.topDown(), (stack) => stack],
      [tree.bottomUp(), reversed],
      [callees, (stack) => /b(.*)/.exec(stack)?.[1]],
      [callers, (stack) => /.*b(.*)/.exec(reversed(stack))?.[1]],
    ];
    for (const [top, wayOf] of forms) {
      const ways = (all: string[]): string[] => all.flatMap((stack) => wayOf(stack) ?? []);
      assert.equal(top.time, BigInt(ways(stacks).length));
      assert.deepEqual(timesBelow(top).sort(), plainTimes(ways(stacks), ways(base)).sort(), `seed ${seed}`);
    }
  }
});
