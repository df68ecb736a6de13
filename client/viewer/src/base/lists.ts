/** Removes `item` if it is there, and adds it otherwise. */
export function toggled<T>(list: readonly T[], item: T): T[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

/** Groups come in the order of their first items. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) remembered(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** Ignores NaN and holes. */
export function sum(values: readonly (number | undefined)[]): number {
  return values.reduce<number>((total, value = 0) => (Number.isNaN(value) ? total : total + value), 0);
}

/** Ignores NaN. */
export function greatest(values: readonly number[], atLeast = 0): number {
  return values.reduce((most, value) => (value > most ? value : most), atLeast);
}

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** The map's value for `key`, which is made and added if it is missing. */
export function remembered<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}
