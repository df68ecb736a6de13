import * as tables from 'generated/tables';
import { SearchRequest_Goal } from 'proto/queries_pb';
import { Observable } from '../base/observable';
import { patternOf, selectionOf } from '../data/scope';
import { type Slot, slotOf } from '../data/slots';
import type { Trace } from '../data/trace';
import { asError, Interrupted } from '../net/connection';
import type { View } from './view';

const MOST_FUNCTIONS = 100_000n;

export interface Matches {
  /** Undefined if it was refused. The view's may be newer. */
  readonly pattern?: string;
  /** Ids. Undefined if the pattern was refused. */
  readonly functions?: ReadonlySet<number>;
  /** Undefined for samples. */
  readonly calls?: number;
  readonly error?: string;
}

/** Asks the server what the view's search pattern matches. */
export class Search {
  /** Undefined when nothing is searched for. */
  readonly matches = new Observable<Matches | undefined>(undefined);
  #asked = '';
  #running = new AbortController();

  constructor(
    private readonly trace: Trace,
    private readonly view: Observable<View>,
  ) {}

  /** Keeps `matches` up to date, until the returned function is called. */
  follow(): () => void {
    this.#refresh();
    return this.view.subscribe(this.#refresh.bind(this));
  }

  /** The longest matching call, or the one after or before `from`. Steps wrap around at the ends. */
  async find(goal: SearchRequest_Goal, from?: Slot): Promise<Slot | undefined> {
    const { search, filter } = this.view.value;
    const place = from && { beginNs: from.span.from, track: from.track, depth: from.depth };
    const value = { function: patternOf(search), selection: selectionOf(filter), goal, from: place };
    const [row] = (await this.trace.connection.table(tables.slots, { case: 'search', value })).rows;
    if (row) return slotOf(row);
    return from && this.find(goal);
  }

  #refresh(): void {
    const { search, filter } = this.view.value;
    const question = JSON.stringify([search, filter]);
    if (question === this.#asked) return;
    this.#asked = question;
    this.#running.abort();
    this.#running = new AbortController();
    if (search) this.trace.watch(this.#match(search, filter, this.#running.signal));
    else this.matches.set(undefined);
  }

  async #match(search: string, filter: string, signal: AbortSignal): Promise<void> {
    const goal = SearchRequest_Goal.FUNCTIONS;
    const value = {
      function: patternOf(search),
      selection: selectionOf(filter),
      goal,
      limit: MOST_FUNCTIONS,
    };
    try {
      const { rows } = await this.trace.connection.table(
        tables.profile,
        { case: 'search', value },
        { signal },
      );
      const calls = rows.reduce((total, row) => total + (row.calls ?? 0), 0);
      const functions = new Set(rows.map((row) => row.function_id));
      this.matches.set({
        pattern: search,
        functions,
        calls: this.trace.info.slots === undefined ? undefined : calls,
      });
    } catch (error) {
      if (!(error instanceof Interrupted)) this.matches.set({ error: asError(error).message });
    }
  }
}
