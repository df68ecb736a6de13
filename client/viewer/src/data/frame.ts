import type { FrameHeader, Palettes, RowBatch } from 'proto/frame_pb';
import type { ReplyBody } from '../net/envelope';
import { checkLimit, LIMITS } from '../net/limits';

/** A cell's low bits are its shares, as on the wire. The others are a place in its frame's `contextIds`. */
export const SHARE_BITS = 6;
export const SHARE_MASK = (1 << SHARE_BITS) - 1;

export const waitingShare = (cell: number): number => (cell & 7) / 7;
export const idleShare = (cell: number): number => ((cell >> 3) & 7) / 7;

export interface Frame {
  readonly from: bigint;
  readonly cellNs: bigint;
  readonly columns: number;
  /** The track that each row shows. */
  readonly tracks: Uint32Array;
  /** Row after row. */
  readonly cells: Uint32Array;
  /** The contexts that occur. The first is 0, that of an empty cell. */
  readonly contextIds: readonly number[];
}

/** Numbers a frame's contexts densely, so that painting is a look-up in a short array. */
class ContextNumbers {
  readonly ids = [0];
  readonly #small = new Uint32Array(1 << 14);
  readonly #large = new Map<number, number>();

  of(id: number): number {
    const known = id < this.#small.length ? this.#small[id] : this.#large.get(id);
    if (known || id === 0) return known ?? 0;
    const number = this.ids.push(id) - 1;
    if (id < this.#small.length) this.#small[id] = number;
    else this.#large.set(id, number);
    return number;
  }
}

function damaged(): Error {
  return new Error('The server sent a damaged frame.');
}

/** Joins the planes of a batch into one value for each of its cells or runs. Absent planes read as zeros. */
function joinPlanes({ planes }: RowBatch, numbers: ContextNumbers): Uint32Array {
  const length = planes[0]?.length ?? 0;
  checkLimit(length, LIMITS.frameCells, 'cells in a frame');
  if (planes.some((plane) => plane.length !== length)) throw damaged();
  const zeros = new Uint8Array(length);
  const [shares = zeros, byte0 = zeros, byte1 = zeros, byte2 = zeros, byte3 = zeros] = planes;
  const values = new Uint32Array(length);
  for (let i = 0; i < length; i++) {
    const id = (byte0[i] ?? 0) | ((byte1[i] ?? 0) << 8) | ((byte2[i] ?? 0) << 16) | ((byte3[i] ?? 0) << 24);
    values[i] = (numbers.of(id >>> 0) << SHARE_BITS) | ((shares[i] ?? 0) & SHARE_MASK);
  }
  return values;
}

/** Reads the plain rows of a batch that has palettes. */
class Picker {
  /** How many of the batch's values belong to its palettes. */
  readonly values: number;
  readonly #picks: Uint8Array;
  /** By column, the place among the values of its palette's first cell, and of the cell after its last. */
  readonly #starts: Uint32Array;
  readonly #ends: Uint32Array;
  #nextPick = 0;

  constructor({ sizes, ofColumns, picks }: Palettes, columns: number) {
    if (ofColumns.length !== columns || ofColumns.some((palette) => palette >= sizes.length)) throw damaged();
    let total = 0;
    const ends = sizes.map((size) => (total += size));
    this.values = total;
    this.#picks = picks;
    this.#starts = Uint32Array.from(ofColumns, (palette) => ends[palette - 1] ?? 0);
    this.#ends = Uint32Array.from(ofColumns, (palette) => ends[palette] ?? 0);
  }

  get isDone(): boolean {
    return this.#nextPick === this.#picks.length;
  }

  /** Cells that no palette gives come from `values`, from `nextValue` on. Returns the place after them. */
  fill(cells: Uint32Array, values: Uint32Array, nextValue: number): number {
    const picks = this.#picks.subarray(this.#nextPick, (this.#nextPick += cells.length));
    const [starts, ends] = [this.#starts, this.#ends];
    let next = nextValue;
    for (let column = 0; column < picks.length; column++) {
      const pick = picks[column] ?? 0;
      const end = (starts[column] ?? 0) + pick;
      if (end > (ends[column] ?? 0)) throw damaged();
      cells[column] = values[pick === 0 ? next++ : end - 1] ?? 0;
    }
    return next;
  }
}

function addRows(frame: Frame, batch: RowBatch, numbers: ContextNumbers): void {
  const values = joinPlanes(batch, numbers);
  const picker = batch.palettes && new Picker(batch.palettes, frame.columns);
  let nextValue = picker?.values ?? 0;
  let nextRun = 0;
  batch.rows.forEach((row, index) => {
    if (row >= frame.tracks.length) throw damaged();
    frame.tracks[row] = batch.tracks[index] ?? 0;
    const cells = frame.cells.subarray(row * frame.columns, (row + 1) * frame.columns);
    const runs = batch.runCounts[index] ?? 0;
    if (runs > frame.columns) throw damaged();
    if (runs === 0 && picker) nextValue = picker.fill(cells, values, nextValue);
    else if (runs === 0) cells.set(values.subarray(nextValue, (nextValue += frame.columns)));
    // Most runs are short, and a loop is then quicker than `fill`.
    for (let run = 0, column = 0; run < runs; run++) {
      const value = values[nextValue++] ?? 0;
      const end = Math.min(column + (batch.runLengths[nextRun++] ?? 0), frame.columns);
      while (column < end) cells[column++] = value;
    }
  });
  if (nextValue !== values.length || picker?.isDone === false) throw damaged();
}

function emptyFrame({ fromNs, cellNs, columns, rows }: FrameHeader, contextIds: number[]): Frame {
  checkLimit(Math.max(rows, 1) * Math.max(columns, 1), LIMITS.frameCells, 'cells in a frame');
  if (cellNs === 0n) throw damaged();
  const [tracks, cells] = [new Uint32Array(rows), new Uint32Array(rows * columns)];
  return { from: fromNs, cellNs, columns, tracks, cells, contextIds };
}

/** Decodes the answer to a FrameRequest. */
export function decodeFrame(bodies: Iterable<ReplyBody>): Frame {
  const numbers = new ContextNumbers();
  let frame: Frame | undefined;
  for (const body of bodies) {
    if (body.case === 'frame') frame ??= emptyFrame(body.value, numbers.ids);
    else if (body.case === 'rows' && frame) addRows(frame, body.value, numbers);
  }
  if (!frame) throw damaged();
  return frame;
}
