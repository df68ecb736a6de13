import { formatExact } from '../base/format';
import { later, type Span } from '../base/time';

export interface Ticks {
  /** What the labels count from. It is 0 unless they would be too long. */
  readonly origin: bigint;
  readonly marks: readonly { time: bigint; label: string }[];
}

const LONGEST_LABEL_IN_STEPS = 10_000n;

function roundedDown(time: bigint, step: bigint): bigint {
  return time - (((time % step) + step) % step);
}

/** At most `most` + 1 marks, at multiples of 1, 2 or 5 times a power of ten. */
export function ticksOver(span: Span, most: number): Ticks {
  const least = Math.max(Number(span.to - span.from) / most, 1);
  const power = 10n ** BigInt(Math.floor(Math.log10(least)));
  const step = [power, 2n * power, 5n * power].find((candidate) => Number(candidate) >= least) ?? 10n * power;
  const farthest = later(span.to, -span.from);
  const origin = farthest / step > LONGEST_LABEL_IN_STEPS ? roundedDown(span.from, 100n * power) : 0n;
  const like = origin === 0n ? farthest : span.to - origin;
  const marks = [];
  for (let time = roundedDown(span.from + step - 1n, step); time < span.to; time += step) {
    marks.push({ time, label: `${origin === 0n ? '' : '+'}${formatExact(time - origin, like)}` });
  }
  return { origin, marks };
}
