import { CATEGORY_COLORS, CATEGORY_TITLES, HEAT_STOPS, IDLE_FADING } from 'generated/colors';
import { Category } from 'proto/frame_pb';
import { mixed, opaqueOver, parseColor, pixelOf, ramp, type Rgb } from '../base/color';
import { remembered, upTo } from '../base/lists';
import { type Context, type Func, isWaiting } from '../data/context';
import { idleShare, SHARE_BITS, SHARE_MASK, waitingShare } from '../data/frame';
import type { Tile } from '../data/tile';
import type { Preferences } from '../state/preferences';
import type { Theme } from '../state/theme';
import type { View } from '../state/view';

const lookOf = <Key extends string>(category: Category, key: Key) => ({
  key,
  name: CATEGORY_TITLES[category],
  color: CATEGORY_COLORS[category],
});

/** `key` is the category's name in tables. */
export const CATEGORIES = {
  [Category.COMPUTE]: lookOf(Category.COMPUTE, 'compute'),
  [Category.COMMUNICATION]: lookOf(Category.COMMUNICATION, 'communication'),
  [Category.SYNCHRONISATION]: lookOf(Category.SYNCHRONISATION, 'synchronisation'),
  [Category.IO]: lookOf(Category.IO, 'io'),
  [Category.GPU]: lookOf(Category.GPU, 'gpu'),
} as const satisfies Record<Category, unknown>;

export const heatColor = (share: number): Rgb => ramp(HEAT_STOPS, share);

const heatOf = (shares: number): Rgb => heatColor(waitingShare(shares) / (1 - idleShare(shares) || 1));

/** A tall row's bar has one of this many heights. */
export const ACTIVITY_STEPS = 4;
const WHITE = 0xffffff;
/** In place of a context's pixel: the cell's waiting share decides. Being transparent, it is no real one. */
const BY_WAITING = 1;

export interface Style extends Pick<View, 'coloring' | 'depth'>, Pick<Preferences, 'colors' | 'fileColors'> {
  /** The ids of the functions that stand out. */
  readonly matches: ReadonlySet<number> | undefined;
  readonly theme: Theme;
}

/** Decides which function a cell shows, and in which colour. */
export class Palette {
  /** The opacities, by a cell's shares, of a tall row's bands, from the top, in which it makes a cell shorter. Any activity fills the last. */
  readonly stepped: readonly Uint32Array[];
  /** Whether cells are coloured by their waiting share. In a search, only matches are. */
  readonly showsWaiting: boolean;
  /** That of thin rows, in which idle time makes a cell paler. */
  readonly #faded: Uint32Array;
  /** The pixel for each value of a cell's shares. */
  readonly #heat = Uint32Array.from(upTo(SHARE_MASK + 1), (shares) => pixelOf(heatOf(shares)));
  readonly #ownColors: ReadonlyMap<string, Rgb>;
  readonly #muted: Rgb;
  readonly #byContext = new WeakMap<Tile, Uint32Array>();

  constructor(readonly style: Style) {
    this.showsWaiting = style.coloring === 'waiting';
    this.#ownColors = new Map(style.colors);
    this.#muted = parseColor(style.theme.muted);
    const byShares = (opacityOf: (idle: number) => number): Uint32Array =>
      Uint32Array.from(upTo(SHARE_MASK + 1), (shares) =>
        pixelOf(WHITE, Math.round(255 * opacityOf(idleShare(shares)))),
      );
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
      if (isWaiting(node)) shown = node;
    }
    return depth === undefined ? shown : context.ancestorAt(depth);
  }

  /** Whatever the colouring and the search. */
  functionColor(func: Func): Rgb {
    return (
      this.#ownColors.get(func.name) ?? (this.style.fileColors ? func.fileColor : undefined) ?? func.color
    );
  }

  /** In the colouring by function, where a search fades what it does not match. */
  shownColor(func: Func): Rgb {
    return this.#fadedUnlessMatch(func, this.functionColor(func));
  }

  /** Of a call, in a cell with these shares. */
  colorOf(context: Context, shares: number): Rgb {
    return this.#fixedColorOf(context) ?? heatOf(shares);
  }

  /** Of a match that is too short to have a cell. */
  markColor(context: Context): Rgb {
    return this.#fixedColorOf(context) ?? heatColor(Number(isWaiting(context)));
  }

  /** Whether a call's colour follows the shares of its cells. */
  followsWaiting({ func }: Context): boolean {
    return this.showsWaiting && this.style.matches?.has(func.id) !== false;
  }

  /** `byContext` is that of the cell's tile, and `opacities` one of `stepped`. */
  pixelOfCell(cell: number, byContext: Uint32Array, opacities: Uint32Array): number {
    const own = byContext[cell >>> SHARE_BITS] ?? 0;
    const shares = cell & SHARE_MASK;
    return (own === BY_WAITING ? (this.#heat[shares] ?? 0) : own) & (opacities[shares] ?? 0);
  }

  /** One opaque pixel for each of the tile's cells, as thin rows show them. */
  fillThin(pixels: Uint32Array, tile: Tile): void {
    const { cells } = tile.frame;
    const byContext = this.byContext(tile);
    const surface = pixelOf(parseColor(this.style.theme.surface));
    for (let i = 0; i < cells.length; i++)
      pixels[i] = opaqueOver(surface, this.pixelOfCell(cells[i] ?? 0, byContext, this.#faded));
  }

  /** What `pixelOfCell` needs to know of each of the tile's contexts. */
  byContext(tile: Tile): Uint32Array {
    return remembered(this.#byContext, tile, () =>
      Uint32Array.from(tile.contexts, (context) => {
        if (!context) return 0;
        const color = this.#fixedColorOf(this.shown(context));
        return color === undefined ? BY_WAITING : pixelOf(color);
      }),
    );
  }

  #fixedColorOf(context: Context): Rgb | undefined {
    const { coloring } = this.style;
    if (this.showsWaiting) return this.followsWaiting(context) ? undefined : this.#muted;
    const { func, category } = context;
    const color =
      coloring === 'category' && category in CATEGORIES
        ? CATEGORIES[category].color
        : this.functionColor(func);
    return this.#fadedUnlessMatch(func, color);
  }

  #fadedUnlessMatch(func: Func, color: Rgb): Rgb {
    return this.style.matches?.has(func.id) === false ? mixed(this.#muted, color, 0.1) : color;
  }
}
