// Numbers as people read them.

/** A line of a tooltip or of details. One with no value is not shown. */
export type Fact = readonly [name: string, value: string | undefined];

const TIME_UNITS = [
  { name: 's', digits: 9 },
  { name: 'ms', digits: 6 },
  { name: 'µs', digits: 3 },
] as const;
const NANOSECONDS = { name: 'ns', digits: 0 } as const;

const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

function unitFor(time: bigint): { name: string; digits: number } {
  return TIME_UNITS.find(({ digits }) => magnitude(time) >= 10n ** BigInt(digits)) ?? NANOSECONDS;
}

/** Every digit, in the unit that suits `like`: "1.500 000 2 s". */
export function formatExact(time: bigint, like = time): string {
  const { name, digits } = unitFor(like);
  const text = magnitude(time)
    .toString()
    .padStart(digits + 1, '0');
  const whole = text.slice(0, text.length - digits);
  const fraction = text
    .slice(text.length - digits)
    .replace(/0+$/, '')
    .replace(/\d{3}(?=\d)/g, '$&\u202f');
  return `${time < 0n ? '-' : ''}${whole}${fraction && '.'}${fraction} ${name}`;
}

/** About four digits: "1.500 s". */
export function formatDuration(time: bigint): string {
  if (time === 0n) return '0';
  const { name, digits } = unitFor(time);
  const value = Number(time) / 10 ** digits;
  return `${digits === 0 || Math.abs(value) >= 1000 ? formatCount(Math.round(value)) : value.toPrecision(4)} ${name}`;
}

/** Of a whole number. `Intl` would do it, but is slow to start. */
export const formatCount = (count: number | bigint): string => `${count}`.replace(/\B(?=(\d{3})+$)/g, ',');

export const formatShare = (share: number): string => `${(share * 100).toFixed(1)} %`;

/** With a "+" if it is above 0. */
export function signed<T extends number | bigint>(value: T, format: (value: T) => string): string {
  return `${value > 0 ? '+' : ''}${format(value)}`;
}

/** The server's messages begin in lower case and have no full stop. One that begins with a name keeps its case. */
export const sentence = (message: string): string =>
  message.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase()).replace(/[^.!?]$/, '$&.');

/** "1 track", "2 tracks". */
export function counted(count: number | bigint, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${Number(count) === 1 ? one : many}`;
}

function scaled(value: number, base: number, prefixes: readonly string[]): string {
  const power = Math.min(
    Math.floor(Math.log2(Math.max(Math.abs(value), 1)) / Math.log2(base)),
    prefixes.length - 1,
  );
  return `${Number((value / base ** power).toPrecision(4))}${prefixes[power] ?? ''}`;
}

export function formatBytes(bytes: number | bigint): string {
  return scaled(Number(bytes), 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB', ' PiB']);
}

/** "262,244 bytes (256.1 KiB)". */
export function formatExactBytes(bytes: bigint): string {
  return counted(bytes, 'byte') + (bytes < 1024n ? '' : ` (${formatBytes(bytes)})`);
}

export function formatReal(value: number): string {
  return Number.isFinite(value) ? scaled(value, 1000, ['', ' k', ' M', ' G', ' T', ' P']) : '–';
}

/** "47.4 GB/s": powers of 1,000, as data sheets and benchmarks have them. */
export function formatRate(perSecond: number | bigint, unit = 'B'): string {
  const rounded = Number(Number(perSecond).toPrecision(3));
  return `${scaled(rounded, 1000, [' ', ' k', ' M', ' G', ' T', ' P', ' E'])}${unit}/s`;
}

/** "1.5 k flop/s". */
export const formatAmount = (value: number, unit: string): string =>
  Number.isFinite(value) ? `${formatReal(value)} ${unit}`.trim() : formatReal(value);

/** A function's name for where room is short: without the "void" of GPU kernels, or the folder of Python frames. */
export const briefName = (name: string): string =>
  name.replace(/^void (?=.)|^\S{0,500}\/(?=[\w.-]+\.py\(\d)/, '');
