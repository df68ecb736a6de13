// Readers for the values in an address. Each gives undefined for text that makes no sense.
import { expressible, type Span } from '../base/time';

export const MOST_ITEMS = 256;

export const readIndex = (text = ''): number | undefined =>
  /^\d{1,9}$/.test(text) ? Number(text) : undefined;

export const readTime = (text = ''): bigint | undefined =>
  /^-?\d{1,19}$/.test(text) ? BigInt(text) : undefined;

export function readSpan(text = ''): Span | undefined {
  const [from, to, ...more] = text.split('_').map(readTime);
  if (from === undefined || to === undefined || more.length > 0) return undefined;
  const span = expressible({ from, to });
  return span.from <= span.to ? span : undefined;
}

/** A span that is not empty. */
export function readWindow(text = ''): Span | undefined {
  const span = readSpan(text);
  return span?.from === span?.to ? undefined : span;
}

export function readList<T>(text: string, readItem: (item: string) => T | undefined, separator = '.'): T[] {
  const items = [...new Set(text.split(separator, MOST_ITEMS))].map(readItem);
  return items.filter((item) => item !== undefined);
}
