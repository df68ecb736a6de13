// The frames of flame graphs, from a profile by call path. A frame finds its children only when it is drawn.
import type { ProfileTreeRow } from 'generated/tables';
import { groupBy, remembered } from '../base/lists';

export type PathRow = Pick<
  ProfileTreeRow,
  'depth' | 'function' | 'function_id' | 'inclusive_ns' | 'exclusive_ns'
>;

/** Of the run that is shown, and of the base. */
interface Times {
  readonly time: bigint;
  readonly before: bigint;
}

/** A call path that either side has. */
interface Path {
  readonly name: string;
  readonly parent: Path | undefined;
  readonly children: Map<string, Path>;
  /** Undefined if only the base has it. */
  functionId: number | undefined;
  self: Times;
  total: Times;
}

/** The time that one path gives to a frame. */
interface Share extends Times {
  readonly path: Path;
}

const NO_TIME: Times = { time: 0n, before: 0n };

const callees = ({ path }: Share): Share[] =>
  [...path.children.values()].map((child) => ({ ...child.total, path: child }));
const caller = (share: Share): Share[] => (share.path.parent ? [{ ...share, path: share.path.parent }] : []);

/** One function at one place of a graph. */
export class Frame implements Times {
  readonly time: bigint;
  readonly before: bigint;
  readonly functionId: number | undefined;
  #children: readonly Frame[] | undefined;

  /** `next` gives what a share passes on to the frames below. */
  constructor(
    readonly name: string,
    private readonly shares: readonly Share[],
    private readonly next: (share: Share) => Share[],
    private readonly nextOfChildren = next,
  ) {
    this.time = shares.reduce((total, { time }) => total + time, 0n);
    this.before = shares.reduce((total, { before }) => total + before, 0n);
    this.functionId = shares.find(({ path }) => path.functionId !== undefined)?.path.functionId;
  }

  /** The widest first, and without those that take no time. */
  get children(): readonly Frame[] {
    return (this.#children ??= [...groupBy(this.shares.flatMap(this.next), ({ path }) => path.name)]
      .map(([name, shares]) => new Frame(name, shares, this.nextOfChildren))
      .filter(({ time }) => time > 0n)
      .sort((a, b) => Number(b.time - a.time) || Number(a.name > b.name) - Number(a.name < b.name)));
  }
}

/** Both sides' rows are depth-first. They are joined by the names on their paths. */
export class FlameTree {
  readonly #roots = new Map<string, Path>();
  readonly #paths: Path[] = [];

  constructor(rows: readonly PathRow[], baseRows: readonly PathRow[] = [], scaled = (time: bigint) => time) {
    this.#add(rows, (path, row) => {
      path.functionId = row.function_id;
      path.self = { ...path.self, time: path.self.time + row.exclusive_ns };
      path.total = { ...path.total, time: path.total.time + row.inclusive_ns };
    });
    this.#add(baseRows, (path, row) => {
      path.self = { ...path.self, before: path.self.before + scaled(row.exclusive_ns) };
      path.total = { ...path.total, before: path.total.before + scaled(row.inclusive_ns) };
    });
  }

  /** Outermost functions first, and below each what it calls. */
  topDown(): Frame {
    const shares = [...this.#roots.values()].map((path) => ({ ...path.total, path }));
    return new Frame('', shares, (share) => [share], callees);
  }

  /** Functions by their self time first, and below each its callers. */
  bottomUp(): Frame {
    const shares = this.#paths.map((path) => ({ ...path.self, path }));
    return new Frame('', shares, (share) => [share], caller);
  }

  /** A function's total time, by its callers and by its callees. Recursion counts once, at the outermost call. */
  around(name: string): { callers: Frame; callees: Frame } {
    const shares: Share[] = [];
    const pending = [...this.#roots.values()];
    for (let path = pending.pop(); path; path = pending.pop()) {
      if (path.name === name) shares.push({ ...path.total, path });
      else for (const child of path.children.values()) pending.push(child);
    }
    return { callers: new Frame(name, shares, caller), callees: new Frame(name, shares, callees) };
  }

  #add(rows: readonly PathRow[], take: (path: Path, row: PathRow) => void): void {
    const stack: Path[] = [];
    for (const row of rows) {
      const [name, parent] = [row.function, stack[row.depth - 1]];
      const path = remembered(parent?.children ?? this.#roots, name, () => {
        const made = {
          name,
          parent,
          children: new Map(),
          functionId: undefined,
          self: NO_TIME,
          total: NO_TIME,
        };
        this.#paths.push(made);
        return made;
      });
      take((stack[row.depth] = path), row);
    }
  }
}
