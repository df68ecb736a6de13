import { Category, type Contexts, type Function as Func } from 'proto/frame_pb';
import { sum } from '../base/lists';

export type { Func };

const NO_PARENT = -1;

export function isWaiting({ category }: Context): boolean {
  return category === Category.COMMUNICATION || category === Category.SYNCHRONISATION;
}

/**
 * One answer to a ContextsRequest: some contexts with all their ancestors. A screen may need millions, so they
 * are columns of numbers, not objects.
 */
export class Branches {
  /** Rising. */
  readonly ids: Uint32Array;
  /** Places in these columns. */
  readonly parents: Int32Array;
  readonly depths: Uint32Array;
  readonly categories: Uint8Array;
  readonly funcs: Func[] = [];

  constructor(messages: readonly Contexts[], functions: ReadonlyMap<number, Func>) {
    const count = sum(messages.map(({ ids }) => ids.length));
    [this.ids, this.parents, this.depths] = [
      new Uint32Array(count),
      new Int32Array(count),
      new Uint32Array(count),
    ];
    this.categories = new Uint8Array(count);
    for (const { ids, parents, functionIds, categories } of messages) {
      if (categories.length !== ids.length)
        throw new Error('This server does not send the categories of calls; upgrade it.');
      this.categories.set(categories, this.funcs.length);
      ids.forEach((id, index) => {
        const func = functions.get(functionIds[index] ?? 0);
        if (!func) throw new Error('The server sent a context without its function.');
        this.#add(id, parents[index] ?? 0, func);
      });
    }
  }

  get bytes(): number {
    return 4 * this.ids.byteLength + this.categories.byteLength;
  }

  find(id: number): Context | undefined {
    let [low, high] = [0, this.ids.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.ids[middle] ?? 0) < id) low = middle + 1;
      else high = middle;
    }
    return this.ids[low] === id ? new Context(this, low) : undefined;
  }

  /** Contexts come depth-first, so a parent is on the path of the one before. */
  #add(id: number, parentId: number, func: Func): void {
    const place = this.funcs.push(func) - 1;
    let parent = place - 1;
    while (parent !== NO_PARENT && this.ids[parent] !== parentId) parent = this.parents[parent] ?? NO_PARENT;
    this.ids[place] = id;
    this.parents[place] = parent;
    this.depths[place] = parent === NO_PARENT ? 0 : (this.depths[parent] ?? 0) + 1;
  }
}

/** A node of the calling-context tree. Several objects may stand for one, so compare their ids. */
export class Context {
  constructor(
    private readonly branches: Branches,
    private readonly place: number,
  ) {}

  get id(): number {
    return this.branches.ids[this.place] ?? 0;
  }

  /** 0 for an outermost function. */
  get depth(): number {
    return this.branches.depths[this.place] ?? 0;
  }

  get func(): Func {
    const func = this.branches.funcs[this.place];
    if (!func) throw new RangeError('There is no such context.');
    return func;
  }

  /** What time in it counts as, which may be the category of a caller. */
  get category(): Category {
    // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- A typed array cannot name its enum.
    return this.branches.categories[this.place] ?? Category.COMPUTE;
  }

  get parent(): Context | undefined {
    return this.depth > 0 ? this.ancestorAt(this.depth - 1) : undefined;
  }

  /** Outermost first, and itself last. */
  get path(): Context[] {
    const path: Context[] = [this];
    for (let node = this.parent; node; node = node.parent) path.push(node);
    return path.reverse();
  }

  /** Itself if it is no deeper. */
  ancestorAt(depth: number): Context {
    let { place } = this;
    for (let steps = this.depth - depth; steps > 0; steps--) place = this.branches.parents[place] ?? 0;
    return place === this.place ? this : new Context(this.branches, place);
  }
}
