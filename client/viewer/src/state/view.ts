import type { Info } from 'proto/rankscope_pb';
import { Selection_Order } from 'proto/scope_pb';
import type { Span } from '../base/time';
import type { Arrow } from '../data/arrows';
import type { TraceEvent } from '../data/events';
import type { Gap } from '../data/gaps';
import type { Slot } from '../data/slots';
import type { Places } from '../data/tracks';

export const COLORINGS = ['function', 'category', 'waiting'] as const;
export const LINKS = ['messages', 'flows', 'collectives'] as const;

export type Coloring = (typeof COLORINGS)[number];
export type Link = (typeof LINKS)[number];

/** The kinds of link that a trace has between its tracks. */
export const linksIn = (info: Info): Link[] => LINKS.filter((link) => info.tracks > 0 && info[link] > 0n);

/** What a link names as clicked, until the server has found it. */
export interface Sought {
  readonly kind: 'sought';
  readonly what: 'message' | 'flow' | 'collective' | 'marker';
  readonly span: Span;
  readonly track: number | undefined;
  readonly address: string;
}

/** A time that the user has named. An instant is 1 ns long. */
export interface Mark {
  readonly span: Span;
  readonly name: string;
}

/** What was clicked. */
export type Picked =
  | ({ readonly kind: 'slot' } & Slot)
  | ({ readonly kind: 'gap' } & Gap)
  | ({ readonly kind: 'arrow' } & Arrow)
  | TraceEvent
  | Sought;

/** Everything that decides what is on screen. The address holds it. Undefined fields follow the trace. */
export interface View {
  readonly span: Span | undefined;
  /** The selected time. */
  readonly range: Span | undefined;
  /** The time that panels compare theirs with. */
  readonly base: Span | undefined;
  readonly picked: Picked | undefined;
  readonly marks: readonly Mark[];
  readonly coloring: Coloring;
  /** Undefined shows the innermost function, but nothing below one that waits. */
  readonly depth: number | undefined;
  /** As typed; see `patternOf` and `selectionOf`. */
  readonly search: string;
  readonly filter: string;
  /** Panels count only the time while such a function runs. */
  readonly under: string;
  readonly order: Selection_Order;
  /** Pixels for each track, which may be far less than 1. Undefined fits all tracks in. */
  readonly rowHeight: number | undefined;
  readonly scroll: number;
  /** Tracks shown as flame charts. Undefined makes a few tracks fill the height with theirs. */
  readonly expanded: readonly number[] | undefined;
  readonly pinned: readonly number[];
  /** How far the pins are scrolled, if they do not fit in. */
  readonly pinScroll: number;
  /** Hosts and processes shown as one row each. */
  readonly folded: readonly Places[];
  readonly hidden: readonly Link[];
  readonly counters: readonly number[] | undefined;
  /** The id of the open panel; any other text closes it. */
  readonly panel: string;
  /** What is chosen inside panels, by keys such as "profile.form". None is empty. See `useSetting`. */
  readonly settings: Readonly<Record<string, string>>;
}

export const FIRST_VIEW: View = {
  span: undefined,
  range: undefined,
  base: undefined,
  picked: undefined,
  marks: [],
  coloring: 'function',
  depth: undefined,
  search: '',
  filter: '',
  under: '',
  order: Selection_Order.NATURAL,
  rowHeight: undefined,
  scroll: 0,
  expanded: undefined,
  pinned: [],
  pinScroll: 0,
  folded: [],
  hidden: [],
  counters: undefined,
  panel: 'diagnose',
  settings: {},
};

/** An empty text removes the setting. */
export function withSetting(settings: View['settings'], key: string, text: string): View['settings'] {
  return Object.fromEntries(Object.entries({ ...settings, [key]: text }).filter(([, value]) => value));
}
