import type { ProfileTreeRow } from 'generated/tables';
import type { JSX } from 'preact';
import { useCallback, useMemo } from 'preact/hooks';
import { groupBy, toggled } from '../base/lists';
import { readIndex, readList } from '../state/address_parts';
import { sorted, type Sorting } from '../ui/data_table';
import { useSetting } from '../ui/settings';

type Node = Pick<ProfileTreeRow, 'context' | 'parent' | 'depth' | 'inclusive_ns'>;

const INDENT = 12;
const MOST_INDENTS = 30;

/** Levels that are open until the user says otherwise. */
const OPEN_LEVELS = 3;
/** So is a node with this share of all time, which opens the hot path. */
const HOT_SHARE = 0.25;

/** The rows of a profile by context, as a tree whose nodes open and close. */
export class CallTree<Row extends Node> {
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
  isOpen(row: Node): boolean | undefined {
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

/** For a table that is a tree if it has `nodes`: how to arrange its rows, and the button that opens one. */
export function useCallTree<Row extends Node>(nodes: readonly Row[] | undefined, totalTime: number) {
  const [flippedText, setFlipped] = useSetting('flipped');
  const flipped = useMemo(() => readList(flippedText, readIndex), [flippedText]);
  const tree = useMemo(() => nodes && new CallTree(nodes, totalTime, flipped), [nodes, flipped]);
  const arrange = useCallback(
    <Flat extends object>(rows: readonly Flat[], sorting?: Sorting): readonly (Flat | Row)[] =>
      tree ? tree.visibleRows((siblings) => sorted(siblings, sorting)) : sorted(rows, sorting),
    [tree],
  );
  const twisty = (row: Node): JSX.Element | undefined =>
    tree && (
      <button
        class="twisty"
        aria-label="Callees"
        aria-expanded={tree.isOpen(row)}
        disabled={tree.isOpen(row) === undefined}
        style={{ marginLeft: Math.min(row.depth, MOST_INDENTS) * INDENT }}
        onClick={(event) => {
          event.stopPropagation();
          setFlipped(toggled(flipped, row.context).join('.'));
        }}
      />
    );
  return { arrange, twisty };
}
