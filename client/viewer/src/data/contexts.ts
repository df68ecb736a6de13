import { Category, type Contexts, type Function as Func } from 'proto/frame_pb';
import type { Connection } from '../net/connection';
import { LIMITS } from '../net/limits';

export type { Func };

/** A node of the calling-context tree. */
export interface Context {
  readonly id: number;
  /** Undefined for an outermost function, whose depth is 0. */
  readonly parent: Context | undefined;
  readonly depth: number;
  readonly func: Func;
}

/** A tree up to this size is fetched whole, which saves frames a round trip. */
const SMALL_TREE = 5000;

export function isWaiting({ category }: Func): boolean {
  return category === Category.COMMUNICATION || category === Category.SYNCHRONISATION;
}

/** `context` itself if it is no deeper. */
export function ancestorAt(context: Context, depth: number): Context {
  let node = context;
  while (node.depth > depth && node.parent) node = node.parent;
  return node;
}

/** Outermost first. */
export function pathOf(context: Context): Context[] {
  const path = [];
  for (let node: Context | undefined = context; node; node = node.parent) path.push(node);
  return path.reverse();
}

/** The part of the calling-context tree that has been needed so far. */
export class ContextCache {
  /** Whether the trace gives a colour to any function seen so far. */
  hasFileColors = false;
  #known = new Map<number, Context>();
  readonly #functions = new Map<number, Func>();
  readonly #preloaded: Promise<unknown> | undefined;

  constructor(
    private readonly connection: Connection,
    count: number,
  ) {
    // If this fails, so does the request that then follows for the missing contexts, and that is reported.
    if (count <= SMALL_TREE) this.#preloaded = this.#fetch({ all: true }, this.#known).catch(() => undefined);
  }

  /** Whether `resolve` never needs to ask. */
  get isWhole(): boolean {
    return this.#preloaded !== undefined;
  }

  /** Undefined until a context of it has been needed. */
  function(id: number): Func | undefined {
    return this.#functions.get(id);
  }

  /** One context for each id; undefined for 0, the root. */
  async resolve(ids: readonly number[], signal?: AbortSignal): Promise<(Context | undefined)[]> {
    await this.#preloaded;
    if (this.#known.size > LIMITS.cachedContexts) {
      this.#known = new Map();
      this.#functions.clear();
    }
    const known = this.#known;
    const missing = ids.filter((id) => id !== 0 && !known.has(id));
    if (missing.length > 0) await this.#fetch({ ids: missing }, known, signal);
    return ids.map((id) => known.get(id));
  }

  async #fetch(which: { all: true } | { ids: number[] }, into: Map<number, Context>, signal?: AbortSignal) {
    const value = { ...which, allowProvisional: true };
    for (const body of await this.connection.bodies({ case: 'contexts', value }, { signal })) {
      if (body.case === 'contexts') this.#add(body.value, into);
    }
  }

  #add({ ids, parents, functionIds, functions }: Contexts, into: Map<number, Context>): void {
    for (const func of functions) {
      if (!this.#functions.has(func.id)) this.#functions.set(func.id, func);
      this.hasFileColors ||= func.fileColor !== undefined;
    }
    ids.forEach((id, index) => {
      const parent = into.get(parents[index] ?? 0);
      const func = this.#functions.get(functionIds[index] ?? 0);
      if (func && !into.has(id)) into.set(id, { id, parent, depth: parent ? parent.depth + 1 : 0, func });
    });
  }
}
