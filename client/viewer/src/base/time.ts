// Times are bigint nanoseconds. Only differences become floating point, so zooming is exact anywhere.

/** Half-open: [from, to). */
export interface Span {
  readonly from: bigint;
  readonly to: bigint;
}

const SHORTEST_VIEW = 10n;
const EVERY_TIME: Span = { from: -(2n ** 63n), to: 2n ** 63n - 1n };

export const earlier = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const later = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const lengthOf = (span: Span): number => Number(span.to - span.from);
export const keyOf = (span: Span): string => `${span.from}_${span.to}`;
export const instant = (time: bigint): Span => ({ from: time, to: time + 1n });
export const notEmpty = (from: bigint, to: bigint): Span => ({ from, to: later(to, from + 1n) });
export const between = (a: bigint, b: bigint): Span => ({ from: earlier(a, b), to: later(a, b) });
export const overlaps = (a: Span, b: Span): boolean => a.from < b.to && b.from < a.to;
export const contains = (outer: Span, inner: Span): boolean =>
  outer.from <= inner.from && inner.to <= outer.to;
export const union = (a: Span, b: Span): Span => ({ from: earlier(a.from, b.from), to: later(a.to, b.to) });

export function intersection(a: Span, b: Span): Span {
  return { from: later(a.from, b.from), to: earlier(a.to, b.to) };
}

/** What is left of `span` on either side of `hole`. */
export function without(span: Span, hole: Span): Span[] {
  const sides = [
    { from: span.from, to: earlier(span.to, hole.from) },
    { from: later(span.from, hole.to), to: span.to },
  ];
  return sides.filter(({ from, to }) => from < to);
}

/** The part of `span` that the protocol's 64 bits can express. */
export const expressible = (span: Span): Span => intersection(span, EVERY_TIME);

export function shifted(span: Span, by: bigint): Span {
  return { from: span.from + by, to: span.to + by };
}

/** Rounds away from zero, so that small steps still move a view of a few nanoseconds. */
function wholeStep(nanoseconds: number): bigint {
  return BigInt(Math.sign(nanoseconds) * Math.ceil(Math.abs(nanoseconds)));
}

/** Moves by a multiple of the span's own length. */
export function panned(span: Span, screens: number): Span {
  return shifted(span, wholeStep(lengthOf(span) * screens));
}

/** Multiplies the length by `factor`. The time at `anchor` (0 is the start, 1 the end) stays in place. */
export function zoomed(span: Span, factor: number, anchor = 0.5): Span {
  const length = span.to - span.from;
  const growth = later(wholeStep(Number(length) * (factor - 1)), SHORTEST_VIEW - length);
  const from = span.from - BigInt(Math.round(Number(growth) * anchor));
  return { from, to: from + length + growth };
}

/** Moves `span` into `bounds`, and shortens it only if it does not fit. */
export function confined(span: Span, bounds: Span): Span {
  if (span.to - span.from >= bounds.to - bounds.from) return bounds;
  return shifted(span, later(bounds.from - span.from, 0n) + earlier(bounds.to - span.to, 0n));
}

/** Widens to multiples of 2^bits. */
export function aligned(span: Span, bits: number): Span {
  const shift = BigInt(bits);
  return { from: (span.from >> shift) << shift, to: (((span.to - 1n) >> shift) + 1n) << shift };
}

/** Maps a span onto the CSS pixels [left, left + width). */
export class TimeScale {
  readonly nsPerPixel: number;

  constructor(
    readonly span: Span,
    readonly left: number,
    readonly width: number,
  ) {
    this.nsPerPixel = lengthOf(span) / width;
  }

  get right(): number {
    return this.left + this.width;
  }

  xOf(time: bigint): number {
    return this.left + Number(time - this.span.from) / this.nsPerPixel;
  }

  /** Stays just outside the view for far times, which a canvas would draw imprecisely. */
  nearXOf(time: bigint): number {
    return Math.min(Math.max(this.xOf(time), this.left - 4), this.right + 4);
  }

  timeAt(x: number): bigint {
    return this.span.from + BigInt(Math.floor((x - this.left) * this.nsPerPixel));
  }
}

/** Of a row of a table. */
export const spanOf = (row: { begin_ns: bigint; end_ns: bigint }): Span => ({
  from: row.begin_ns,
  to: row.end_ns,
});
