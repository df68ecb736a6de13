import assert from 'node:assert/strict';
import { test } from 'node:test';
import { create } from '@bufbuild/protobuf';
import { ContextsSchema } from 'proto/frame_pb';
import { upTo } from 'viewer/src/base/lists';
import { ContextCache } from 'viewer/src/data/context_cache';
import type { Query } from 'viewer/src/net/connection';
import type { ReplyBody } from 'viewer/src/net/envelope';
import { randomNumbers } from './random';

const FUNCTIONS = 7;
const CATEGORIES = 5;

/** The ids on the path to each context of a tree that is numbered depth-first. */
function randomPaths(random: (below: number) => number, count: number): number[][] {
  const paths: number[][] = [[]];
  for (let id = 1; id < count; id++) paths.push([...(paths.at(-1) ?? []).slice(0, random(12)), id]);
  return paths;
}

/** Answers as the protocol says, in two messages. */
function serverOf(paths: readonly number[][]) {
  const asked: number[] = [];
  const message = (ids: number[], functions: number[]): ReplyBody => ({
    case: 'contexts',
    value: create(ContextsSchema, {
      ids,
      parents: ids.map((id) => paths[id]?.at(-2) ?? 0),
      functionIds: ids.map((id) => id % FUNCTIONS),
      categories: ids.map((id) => id % CATEGORIES),
      functions: functions.map((id) => ({ id, name: `f${id}` })),
    }),
  });
  const bodies = (query: Query): Promise<ReplyBody[]> => {
    assert.ok(query.case === 'contexts');
    const wanted = query.value.all ? upTo(paths.length) : (query.value.ids ?? []);
    const ids = [...new Set(wanted.flatMap((id) => paths[id] ?? []))].sort((a, b) => a - b);
    asked.push(...wanted);
    return Promise.resolve([message(ids.slice(0, 5), upTo(FUNCTIONS)), message(ids.slice(5), [])]);
  };
  return { asked, bodies };
}

test('contexts have the paths of the tree, be it fetched whole or in parts, and are asked for once', async () => {
  for (let seed = 0; seed < 20; seed++) {
    const random = randomNumbers(seed);
    const paths = randomPaths(random, seed % 2 === 0 ? 100 : 6000);
    const server = serverOf(paths);
    const cache = new ContextCache(server, paths.length);
    for (let round = 0; round < 3; round++) {
      const ids = [...new Set([0, 1, ...upTo(30).map(() => random(paths.length))])];
      const { contexts } = await cache.resolve(ids);
      assert.deepEqual(
        contexts.map(
          (context) =>
            context?.path.map(({ id, depth, func, category }) => [id, depth, func.name, category]) ?? [],
        ),
        ids.map((leaf) =>
          paths[leaf]?.map((id, depth) => [id, depth, `f${id % FUNCTIONS}`, id % CATEGORIES]),
        ),
      );
    }
    assert.equal(new Set(server.asked).size, server.asked.length);
    assert.equal(server.asked.length === paths.length, cache.isWhole);
  }
});
