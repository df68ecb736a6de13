import assert from 'node:assert/strict';
import { test } from 'node:test';
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import * as tables from 'generated/tables';
import { ReplySchema } from 'proto/rankscope_pb';
import { Column_Kind, TableSchema } from 'proto/table_pb';
import { decodeFrame, SHARE_BITS, SHARE_MASK } from 'viewer/src/data/frame';
import { bodiesOf, peek } from 'viewer/src/net/envelope';
import { readReport, readTable } from 'viewer/src/net/table';
import { randomNumbers } from './random';

type Body = MessageInitShape<typeof ReplySchema>['body'];

const encoded = (body: Body): Uint8Array =>
  toBinary(ReplySchema, create(ReplySchema, { id: 9n, last: true, body }));
const header = (rows: number, columns: number) =>
  encoded({ case: 'frame', value: { cellNs: 4n, rows, columns } });

/** A zstd frame of one uncompressed block. */
function zstdFrame(content: Uint8Array, declaredSize: number): Uint8Array {
  const size = new Uint8Array(Uint32Array.of(declaredSize).buffer);
  const block = new Uint8Array(Uint32Array.of((content.length << 3) | 1).buffer, 0, 3);
  return Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0xa0, ...size, ...block, ...content);
}

test('a compressed reply is routed by its outer envelope, and stands for the inner one', () => {
  const inner = encoded({ case: 'welcome', value: { server: 'test' } });
  const outer = encoded({ case: 'compressed', value: zstdFrame(inner, inner.length) });
  assert.deepEqual(peek(outer), { id: 9n, last: true, isData: true });
  assert.deepEqual([...bodiesOf([outer])], [...bodiesOf([inner])]);
});

test('a few bytes cannot make the viewer allocate gigabytes', () => {
  const bomb = encoded({ case: 'compressed', value: zstdFrame(Uint8Array.of(0), 2 ** 31) });
  assert.throws(() => [...bodiesOf([bomb])], /limit of \d+ bytes/);
  assert.throws(() => decodeFrame(bodiesOf([header(1e9, 0)])), /limit of \d+ cells/);
  assert.throws(() => readTable(tables.stacks, [create(TableSchema, { rows: 4e9 })]), /limit of \d+ values/);
});

test('a row outside its frame is refused', () => {
  const rows = encoded({ case: 'rows', value: { rows: [1], planes: [Uint8Array.of(0)] } });
  assert.throws(() => decodeFrame(bodiesOf([header(1, 1), rows])), /damaged frame/);
});

test('frames decode to the cells that were sent, plain or as runs', () => {
  for (let seed = 0; seed < 50; seed++) {
    const random = randomNumbers(seed);
    const contexts = [0, 1, 300, 70_000, 0xfffffff0];
    const randomCell = () => ({ context: contexts[random(5)] ?? 0, shares: random(64) });
    const [plain, runs] = [Array.from({ length: 6 }, randomCell), [randomCell(), randomCell()]];
    const firstRun = 1 + random(5);
    const sent = [...runs, ...plain];
    const planes = [
      Uint8Array.from(sent, ({ shares }) => shares),
      ...[0, 8, 16, 24].map((shift) => Uint8Array.from(sent, ({ context }) => context >>> shift)),
    ];
    const batch = {
      rows: [1, 0],
      tracks: [11, 10],
      runCounts: [2, 0],
      runLengths: [firstRun, 6 - firstRun],
      planes,
    };
    const frame = decodeFrame(bodiesOf([header(2, 6), encoded({ case: 'rows', value: batch })]));
    assert.deepEqual([...frame.tracks], [10, 11]);
    assert.deepEqual(
      [...frame.cells].map((cell) => ({
        context: frame.contextIds[cell >>> SHARE_BITS],
        shares: cell & SHARE_MASK,
      })),
      [...plain, ...plain.map((_, column) => runs[Number(column >= firstRun)])],
    );
  }
});

/** Of three columns: a plain row, a row of one run, and another plain row. Contexts are 1 to 6. */
function framedWithPalettes(change: { sizes?: number[]; ofColumns?: number[]; picks?: Uint8Array }) {
  const batch = {
    rows: [0, 1, 2],
    runCounts: [0, 1, 0],
    runLengths: [3],
    planes: [Uint8Array.of(0, 7, 0, 0, 0, 0), Uint8Array.of(1, 2, 3, 4, 5, 6)],
    palettes: { sizes: [2, 1], ofColumns: [1, 0, 0], picks: Uint8Array.of(1, 0, 2, 0, 1, 1), ...change },
  };
  return decodeFrame(bodiesOf([header(3, 3), encoded({ case: 'rows', value: batch })]));
}

test('a cell comes from the palette of its column, or else from the planes', () => {
  const { cells, contextIds } = framedWithPalettes({});
  assert.deepEqual(
    [...cells].map((cell) => contextIds[cell >>> SHARE_BITS]),
    [3, 4, 2, 5, 5, 5, 6, 1, 1],
  );
  assert.equal((cells[2] ?? 0) & SHARE_MASK, 7);
});

test('palettes that do not fit their rows are refused', () => {
  for (const change of [
    { sizes: [2, 9] },
    { ofColumns: [1, 0] },
    { ofColumns: [2, 0, 0] },
    { picks: Uint8Array.of(2, 0, 2, 0, 1, 1) },
    { picks: Uint8Array.of(0, 0, 2, 0, 1, 1) },
    { picks: Uint8Array.of(1, 0, 2, 0, 1) },
    { picks: Uint8Array.of(1, 0, 2, 0, 1, 1, 1) },
  ])
    assert.throws(() => framedWithPalettes(change), /damaged frame/);
});

const stackBatch = (track: bigint, nulls: number[] = []) =>
  create(TableSchema, {
    rows: 1,
    columns: [
      { name: 'added later', integers: [7n] },
      {
        name: 'stack',
        kind: Column_Kind.TEXT,
        list: true,
        lengths: [2],
        integers: [1n, 0n],
        texts: ['f', 'main'],
        nulls,
      },
      { name: 'track', integers: [track] },
    ],
  });

test('the batches of a table are joined, with their nulls and lists', () => {
  assert.deepEqual(readTable(tables.stacks, [stackBatch(3n), stackBatch(4n, [0])]).rows, [
    { track: 3, stack: ['main', 'f'] },
    { track: 4, stack: undefined },
  ]);
});

test('a table or column that is missing, or of another kind, is an error and not 0', () => {
  assert.throws(() => readTable(tables.slots, [stackBatch(3n)]), /lacks the column depth/);
  assert.throws(() => readReport(tables.fit, [stackBatch(3n)]), /lacks the table fits/);
  const batch = stackBatch(3n);
  for (const column of batch.columns) column.kind = Column_Kind.TEXT;
  assert.throws(() => readTable(tables.stacks, [batch]), /lacks the column track/);
});

test('an id from the source keeps all 64 bits', () => {
  const tid = 2n ** 62n + 1n;
  const columns = tables.tracks.columns.map(({ name, kind }) => ({
    name,
    kind,
    integers: [name === 'tid' ? tid : 0n],
  }));
  assert.equal(readTable(tables.tracks, [create(TableSchema, { rows: 1, columns })]).rows[0]?.tid, tid);
});
