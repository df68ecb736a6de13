// Where tracks and their calls lie vertically, for what is drawn over the rows.
import { remembered } from '../base/lists';
import type { Workspace } from '../state/workspace';
import { cellAt } from './cells';
import { levelsIn } from './flames';
import type { Area } from './picture';

export interface Band {
  readonly top: number;
  readonly height: number;
}

/** All of a track. */
export interface Extent extends Band {
  readonly area: Area;
  /** Of its calls at that depth. */
  level(depth: number): Band;
  /** Of its innermost call there. */
  levelAt(x: number): Band;
}

export type ExtentOf = (track: number) => Extent | undefined;

export function extentIn(area: Area, place: number): Extent {
  const { box, layout, levelHeight } = area;
  const top = box.top + layout.topOf(place) - area.scroll;
  const whole = { top, height: layout.topOf(place + 1) - layout.topOf(place) };
  const flame = area.flames.get(place);
  const level = (depth: number): Band => {
    if (!flame) return whole;
    const last = levelsIn(flame.height, levelHeight) - 1;
    return { top: top + Math.min(depth, last) * levelHeight, height: levelHeight };
  };
  const levelAt = (x: number): Band => {
    const pixel = Math.floor(((x - box.left) * area.pixels) / box.width);
    // An arrow's end is often the very edge of its call.
    const depths = flame ? [-1, 0, 1].map((step) => cellAt(flame, pixel + step)?.context?.depth ?? 0) : [0];
    return level(Math.max(...depths));
  };
  return { ...whole, area, level, levelAt };
}

const isOnScreen = ({ top, height, area: { box } }: Extent): boolean =>
  top + height > box.top && top < box.top + box.height;

function extents(area: Area, placeOf: (track: number) => number | undefined): ExtentOf {
  const known = new Map<number, Extent>();
  return (track) => {
    const place = placeOf(track);
    return place === undefined ? undefined : remembered(known, track, () => extentIn(area, place));
  };
}

/** `nearest` is a track's row in the list, unless only its pin is on screen. */
export function extentsOf(
  { list, pins }: Workspace,
  { pinned, scrolling }: { pinned: Area; scrolling: Area },
): Record<'pin' | 'listed' | 'nearest', ExtentOf> {
  const pin = extents(pinned, (track) => (pins.includes(track) ? pins.indexOf(track) : undefined));
  const listed = extents(scrolling, (track) => list.placeOf(track));
  const nearest: ExtentOf = (track) => {
    const [row, onTop] = [listed(track), pin(track)];
    return onTop && isOnScreen(onTop) && !(row && isOnScreen(row)) ? onTop : row;
  };
  return { pin, listed, nearest };
}
