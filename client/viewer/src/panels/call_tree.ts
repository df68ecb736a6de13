import type { ProfileTreeRow } from 'generated/tables';
import { groupBy } from '../base/lists';

/** Levels that are open until the user says otherwise. */
const OPEN_LEVELS = 3;
/** So is a node with this share of all time, which opens the hot path. */
const HOT_SHARE = 0.25;

/** The rows of a profile by context, as a tree whose nodes open and close. */
export class CallTree<Row extends Pick<ProfileTreeRow, 'context' | 'parent' | 'depth' | 'inclusive_ns'>> {
  readonly #children: Map<number, Row[]>;

  /** `flipped` are the contexts that the user has opened or closed. */
  constructor(
    rows: readonly Row[],
    private readonly totalTime: number,
    private readonly flipped: readonly number[],
  ) {
    this.#children = groupBy(rows, (row) => row.parent ?? 0);
  }

  /** Undefined for a leaf. */
  isOpen(row: Row): boolean | undefined {
    const context = row.context;
    if (!this.#children.has(context)) return undefined;
    const atFirst = row.depth < OPEN_LEVELS - 1 || Number(row.inclusive_ns) >= HOT_SHARE * this.totalTime;
    return atFirst !== this.flipped.includes(context);
  }

  /** Depth-first, with siblings as `order` puts them. */
  visibleRows(order: (siblings: readonly Row[]) => readonly Row[]): Row[] {
    const visible: Row[] = [];
    const pending: Row[] = [];
    const addChildrenOf = (context: number): void => {
      for (const child of [...order(this.#children.get(context) ?? [])].reverse()) pending.push(child);
    };
    addChildrenOf(0);
    const seen = new Set([0]);
    for (let row = pending.pop(); row; row = pending.pop()) {
      const context = row.context;
      visible.push(row);
      if (this.isOpen(row) && !seen.has(context)) addChildrenOf(context);
      seen.add(context);
    }
    return visible;
  }
}
