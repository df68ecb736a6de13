// The view as the fragment of an address, such as "#time=100_2500&color=waiting".
import { Selection_Order } from 'proto/scope_pb';
import { expressible, keyOf, type Span } from '../base/time';
import { COLORINGS, FIRST_VIEW, LINKS, type View } from './view';

const MOST_ITEMS = 256;

interface Field<T> {
  readonly name: string;
  write(value: NonNullable<T>): string | undefined;
  /** Undefined for text that makes no sense. */
  read(text: string): T | undefined;
}

function readSpan(text: string): Span | undefined {
  const [, from, to] = /^(-?\d{1,19})_(-?\d{1,19})$/.exec(text) ?? [];
  if (from === undefined || to === undefined) return undefined;
  const span = expressible({ from: BigInt(from), to: BigInt(to) });
  return span.from <= span.to ? span : undefined;
}

function readWindow(text: string): Span | undefined {
  const span = readSpan(text);
  return span?.from === span?.to ? undefined : span;
}

export const readIndex = (text = ''): number | undefined =>
  /^\d{1,9}$/.test(text) ? Number(text) : undefined;

export function readList<T>(text: string, readItem: (item: string) => T | undefined): T[] {
  const items = [...new Set(text.split('.', MOST_ITEMS))].map(readItem);
  return items.filter((item) => item !== undefined);
}

const indexList = (name: string): Field<readonly number[]> => ({
  name,
  write: (items) => items.join('.'),
  read: (text) => readList(text, readIndex),
});

const plainText = (name: string): Field<string> => ({ name, write: String, read: String });

const ORDERS = Object.values(Selection_Order).filter((order) => typeof order === 'number');
const orderName = (order: Selection_Order): string => Selection_Order[order].toLowerCase();

/** Each setting of a panel is a field of its own, and only their names have a dot. */
type Fixed = Omit<View, 'settings'>;

const FIELDS: { readonly [Key in keyof Fixed]: Field<View[Key]> } = {
  span: { name: 'time', write: keyOf, read: readWindow },
  range: { name: 'range', write: keyOf, read: readWindow },
  base: { name: 'base', write: keyOf, read: readWindow },
  picked: {
    name: 'slot',
    write: (picked) =>
      picked.kind === 'slot'
        ? [picked.track, picked.depth, keyOf(picked.span), picked.context ?? []].flat().join('.')
        : undefined,
    read(text) {
      const parts = text.split('.');
      const [track, depth, span] = [readIndex(parts[0]), readIndex(parts[1]), readSpan(parts[2] ?? '')];
      const context = readIndex(parts[3]);
      return track !== undefined && depth !== undefined && span
        ? { kind: 'slot', track, depth, span, ...(context !== undefined && { context }) }
        : undefined;
    },
  },
  coloring: { name: 'color', write: String, read: (text) => COLORINGS.find((coloring) => coloring === text) },
  depth: { name: 'depth', write: String, read: readIndex },
  search: plainText('search'),
  filter: plainText('filter'),
  under: plainText('under'),
  order: {
    name: 'order',
    write: orderName,
    read: (text) => ORDERS.find((order) => orderName(order) === text),
  },
  rowHeight: {
    name: 'rows',
    write: String,
    read: (text) => (Number(text) > 0 && Number.isFinite(Number(text)) ? Number(text) : undefined),
  },
  scroll: { name: 'scroll', write: (scroll) => String(Math.round(scroll)), read: readIndex },
  expanded: indexList('flames'),
  pinned: indexList('pins'),
  folded: {
    name: 'folds',
    write: (folds) => folds.map(({ first, count }) => `${first}_${count}`).join('.'),
    read: (text) =>
      readList(text, (item) => {
        const [first, count] = item.split('_').map(readIndex);
        return first !== undefined && count ? { first, count } : undefined;
      }),
  },
  hidden: {
    name: 'hide',
    write: (links) => links.join('.'),
    read: (text) => readList(text, (item) => LINKS.find((link) => link === item)),
  },
  counters: indexList('counters'),
  panel: plainText('panel'),
};

const KEYS = Object.keys(FIELDS) as (keyof Fixed)[];

function written<Key extends keyof Fixed>(view: Pick<View, Key>, key: Key): string | undefined {
  const value = view[key];
  return value === undefined ? undefined : FIELDS[key].write(value);
}

/** Without the "#", and without fields that are as in the first view. */
export function addressOf(view: View): string {
  const fields = new URLSearchParams();
  for (const key of KEYS) {
    const text = written(view, key);
    if (text !== undefined && text !== written(FIRST_VIEW, key)) fields.set(FIELDS[key].name, text);
  }
  for (const [key, text] of Object.entries(view.settings)) fields.set(key, text);
  return fields.toString();
}

/** Never fails: a field that is missing or makes no sense is as in the first view. */
export function viewAt(address: string): View {
  const fields = new URLSearchParams(address.replace(/^#/, ''));
  const entries = KEYS.map((key) => {
    const text = fields.get(FIELDS[key].name);
    return [key, (text === null ? undefined : FIELDS[key].read(text)) ?? FIRST_VIEW[key]];
  });
  const settings = [...fields].filter(([key, text]) => key.includes('.') && text).slice(0, MOST_ITEMS);
  return { ...(Object.fromEntries(entries) as Fixed), settings: Object.fromEntries(settings) };
}
