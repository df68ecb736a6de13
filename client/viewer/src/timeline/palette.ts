import { Category } from 'proto/frame_pb';
import { mixed, opaqueOver, parseColor, pixelOf, ramp, type Rgb } from '../base/color';
import { remembered, upTo } from '../base/lists';
import { type Context, type Func, isWaiting } from '../data/context';
import { idleShare, SHARE_BITS, SHARE_MASK, waitingShare } from '../data/frame';
import type { Tile } from '../data/tile';
import type { Preferences } from '../state/preferences';
import type { Theme } from '../state/theme';
import type { View } from '../state/view';

/** `key` is the category's column in the answer to an ActivityRequest. Hues are those of its functions. */
export const CATEGORIES: Readonly<Record<Category, { key: string; name: string; color: Rgb }>> = {
  [Category.COMPUTE]: { key: 'compute', name: 'Compute', color: 0x4c8fd0 },
  [Category.COMMUNICATION]: { key: 'communication', name: 'Communication', color: 0xdc4c46 },
  [Category.SYNCHRONISATION]: { key: 'synchronisation', name: 'Synchronisation', color: 0xee9040 },
  [Category.IO]: { key: 'io', name: 'I/O', color: 0xe6cf4a },
  [Category.GPU]: { key: 'gpu', name: 'GPU', color: 0x45b08f },
};

/** From no waiting to nothing but waiting. Serves other heat maps too. */
export const heatColor = (share: number): Rgb =>
  ramp([0x3b78bb, 0x9cc3df, 0xf3e3b5, 0xee9256, 0xb7282e], share);

/** How much of its colour a nearly idle cell loses. */
const IDLE_FADING = 0.5;
/** A tall row's bar has one of this many heights. */
export const ACTIVITY_STEPS = 4;
const WHITE = 0xffffff;

export interface Style extends Pick<View, 'coloring' | 'depth'>, Pick<Preferences, 'colors' | 'fileColors'> {
  /** The ids of the functions that stand out. */
  readonly matches: ReadonlySet<number> | undefined;
  readonly theme: Theme;
}

/** Decides which function a cell shows, and in which colour. A cell's pixel is `byContext & byShares`. */
export class Palette {
  /** The `byShares` of a tall row's bands, from the top, in which it makes a cell shorter. Any activity fills the last. */
  readonly stepped: readonly Uint32Array[];
  /** Whether cells are coloured by their waiting share. A search overrides that. */
  readonly showsWaiting: boolean;
  /** That of thin rows, in which idle time makes a cell paler. */
  readonly #faded: Uint32Array;
  readonly #ownColors: ReadonlyMap<string, Rgb>;
  readonly #muted: Rgb;
  readonly #byContext = new WeakMap<Tile, Uint32Array>();

  constructor(readonly style: Style) {
    this.showsWaiting = style.coloring === 'waiting' && !style.matches;
    this.#ownColors = new Map(style.colors);
    this.#muted = parseColor(style.theme.muted);
    const byShares = (opacityOf: (idle: number) => number): Uint32Array =>
      Uint32Array.from(upTo(SHARE_MASK + 1), (shares) => {
        const idle = idleShare(shares);
        const color = this.showsWaiting ? heatColor(waitingShare(shares) / (1 - idle || 1)) : WHITE;
        return pixelOf(color, Math.round(255 * opacityOf(idle)));
      });
    this.#faded = byShares((idle) => 1 - IDLE_FADING * idle);
    this.stepped = upTo(ACTIVITY_STEPS).map((step) =>
      byShares((idle) => Number(Math.round(idle * (ACTIVITY_STEPS - 1)) <= step)),
    );
  }

  hasStyle(style: Style): boolean {
    return (Object.keys(style) as (keyof Style)[]).every((key) => style[key] === this.style[key]);
  }

  /** The function of a call path that a plain row shows. A match shows at any depth. */
  shown(context: Context): Context {
    const { depth, matches } = this.style;
    let shown = context;
    for (let node: Context | undefined = context; node; node = node.parent) {
      if (matches?.has(node.func.id)) return node;
      if (isWaiting(node.func)) shown = node;
    }
    return depth === undefined ? shown : context.ancestorAt(depth);
  }

  /** Whatever the colouring and the search. */
  functionColor(func: Func): Rgb {
    return (
      this.#ownColors.get(func.name) ?? (this.style.fileColors ? func.fileColor : undefined) ?? func.color
    );
  }

  colorOf(func: Func): Rgb {
    const { coloring, matches } = this.style;
    const color =
      coloring === 'category' && func.category in CATEGORIES
        ? CATEGORIES[func.category].color
        : this.functionColor(func);
    return !matches || matches.has(func.id) ? color : mixed(this.#muted, color, 0.1);
  }

  /** One opaque pixel for each of the tile's cells, as thin rows show them. */
  fillThin(pixels: Uint32Array, tile: Tile): void {
    const { cells } = tile.frame;
    const byContext = this.byContext(tile);
    const surface = pixelOf(parseColor(this.style.theme.surface));
    const faded = this.#faded;
    for (let i = 0; i < cells.length; i++) {
      const cell = cells[i] ?? 0;
      pixels[i] = opaqueOver(
        surface,
        (byContext[cell >>> SHARE_BITS] ?? 0) & (faded[cell & SHARE_MASK] ?? 0),
      );
    }
  }

  /** One pixel for each of the tile's contexts. */
  byContext(tile: Tile): Uint32Array {
    return remembered(this.#byContext, tile, () =>
      Uint32Array.from(tile.contexts, (context) =>
        context ? pixelOf(this.showsWaiting ? WHITE : this.colorOf(this.shown(context).func)) : 0,
      ),
    );
  }
}
