// After a jump, flame charts grow as their frames arrive, and pins and panels take room. So the jump's target is
// kept in sight until the user does something else.
import { clamp } from '../base/geometry';
import type { Workspace } from '../state/workspace';
import { contextsAlong } from './cells';
import { extentIn } from './extents';
import type { Area, ShownLane } from './picture';
import type { Plan } from './plan';

/** That of the match of the search that is nearest to the middle of the screen. */
function depthOfMatch({ palette }: Workspace, area: Area, flame: ShownLane | undefined): number | undefined {
  const { matches } = palette.style;
  if (!flame || !matches) return undefined;
  let [depth, distance]: [number | undefined, number] = [undefined, Infinity];
  contextsAlong(flame, area.pixels).forEach((context, pixel, all) => {
    if (Math.abs(pixel - area.pixels / 2) >= distance || context === all[pixel - 1]) return;
    const match = context?.path.findLast(({ func }) => matches.has(func.id));
    if (match) [depth, distance] = [match.depth, Math.abs(pixel - area.pixels / 2)];
  });
  return depth;
}

/** Scrolls as little as will show the target's track, or of one that is too high the level that matters. */
export function keepTargetInSight(workspace: Workspace, { pinned, scrolling }: Plan): void {
  const { target, pins, list, view } = workspace;
  if (!target) return;
  const area = pins.includes(target.track) ? pinned : scrolling;
  const place = area.isPinned ? pins.indexOf(target.track) : list.placeOf(target.track);
  if (place === undefined) return;
  const { box, layout, levelHeight } = area;
  const extent = extentIn(area, place);
  let { top, height } = extent;
  if (height > box.height) {
    const level = extent.level(target.depth ?? depthOfMatch(workspace, area, area.flames.get(place)) ?? 0);
    const bottom = Math.min(level.top + 2 * levelHeight, top + height);
    top = area.flames.has(place) ? clamp(bottom - box.height, top, level.top) : top;
    height = box.height;
  }
  const above = top - box.top;
  const scroll = layout.confine(
    area.scroll + clamp(0, Math.ceil(above + height - box.height), Math.floor(above)),
  );
  if (scroll !== area.scroll) view.update(area.isPinned ? { pinScroll: scroll } : { scroll });
}

export function dropTargetOnInput(workspace: Workspace, signal: AbortSignal): void {
  for (const type of ['pointerdown', 'wheel', 'keydown', 'input', 'popstate'])
    addEventListener(type, () => (workspace.target = undefined), { signal, capture: true, passive: true });
}
