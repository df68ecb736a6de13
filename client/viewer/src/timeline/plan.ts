import type { Box } from '../base/geometry';
import { TimeScale } from '../base/time';
import type { Workspace } from '../state/workspace';
import { LEVEL_HEIGHT } from './flames';
import { gutterWidth } from './paint/gutter_columns';
import { type Area, pinnedArea, scrollingArea } from './picture';
import type { Strip } from './scene';

export const SCROLLBAR_WIDTH = 12;
const GAP = 5;
/** The most of the height below the strips that pinned tracks take. */
const PINNED_SHARE = 2 / 3;

/** Where everything goes in one picture. */
export interface Plan {
  readonly scale: TimeScale;
  readonly minimap: Box;
  readonly axis: Box;
  readonly strips: readonly { strip: Strip; box: Box }[];
  readonly pinned: Area;
  readonly scrolling: Area;
}

/** The thumb of the scrollbar; undefined if everything fits. */
export function thumbOf({ layout, box, scroll }: Area): Box | undefined {
  const range = layout.confine(Infinity);
  if (range === 0) return undefined;
  const height = Math.max((box.height * box.height) / layout.height, 24);
  const top = box.top + ((box.height - height) * scroll) / range;
  return { left: box.left + box.width + 3, top, width: SCROLLBAR_WIDTH - 6, height };
}

/** The one that scrolls when the pointer is at `y`. */
export function areaAt({ pinned, scrolling }: Plan, y: number): Area {
  return y >= pinned.box.top && y < scrolling.box.top && thumbOf(pinned) ? pinned : scrolling;
}

/** `wanted` begins with the minimap and the axis. Of the others, those are left out that would crowd the rows. */
export function planOf(workspace: Workspace, wanted: readonly Strip[], width: number, height: number): Plan {
  const left = Math.min(gutterWidth(workspace), Math.floor(width * 0.4));
  const scale = new TimeScale(workspace.span, left, Math.max(width - left - SCROLLBAR_WIDTH, 1));
  const boxAt = (top: number, boxHeight: number): Box => ({
    left,
    width: scale.width,
    top,
    height: boxHeight,
  });
  const keptForRows = Math.min(workspace.trace.info.tracks * LEVEL_HEIGHT, height / 3);
  let top = GAP;
  const strips = [];
  for (const strip of wanted) {
    if (strips.length >= 2 && top + strip.height > height - keptForRows) break;
    strips.push({ strip, box: boxAt(top, strip.height) });
    top += strip.height + GAP;
  }
  const pinned = pinnedArea(workspace, scale, boxAt(top, Math.floor((height - top) * PINNED_SHARE)));
  if (pinned.lanes.length > 0) top += pinned.box.height + GAP;
  workspace.rowsHeight = Math.max(height - top, 1);
  const layout = workspace.layout();
  const scrolling = scrollingArea(workspace, scale, boxAt(top, workspace.rowsHeight), layout);
  const [minimap = boxAt(0, 0), axis = boxAt(0, 0)] = strips.map(({ box }) => box);
  return { scale, minimap, axis, strips, pinned, scrolling };
}
