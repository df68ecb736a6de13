// The view as the fragment of an address, such as "#time=100_2500&color=waiting".
import { Selection_Order } from 'proto/scope_pb';
import { keyOf } from '../base/time';
import { MOST_ITEMS, readIndex, readList, readWindow } from './address_parts';
import { readPicked, writePicked } from './picked';
import { COLORINGS, FIRST_VIEW, LINKS, type Mark, type View } from './view';

interface Field<T> {
  readonly name: string;
  write(value: NonNullable<T>): string;
  /** Undefined for text that makes no sense. */
  read(text: string): T | undefined;
}

function readMark(text: string): Mark | undefined {
  const [time, ...words] = text.split(' ');
  const span = readWindow(time);
  return span && { span, name: words.join(' ') };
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
  picked: { name: 'slot', write: writePicked, read: readPicked },
  marks: {
    name: 'marks',
    write: (marks) => marks.map(({ span, name }) => `${keyOf(span)} ${name}`).join('\n'),
    read: (text) => readList(text, readMark, '\n'),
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
  pinScroll: { name: 'pinscroll', write: String, read: readIndex },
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
