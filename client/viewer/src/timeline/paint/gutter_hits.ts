// What the pointer does in the gutter.
import { type Fact, counted } from '../../base/format';
import type { Point } from '../../base/geometry';
import { trackFacts } from '../../data/facts';
import { expandAlone, fitPlaces, toggleExpanded, toggleFolded, togglePinned } from '../../state/navigation';
import type { Area } from '../picture';
import type { Hit, Scene } from '../scene';
import { fillBox } from './canvas';
import { BAR_WIDTH, type Entry, hiddenLevels, labelY, type Level, PIN_WIDTH } from './gutter_columns';

/** A click on a row of several tracks shows it and its neighbours, this many rows in all. */
const ROWS_AFTER_ZOOMING = 32;

export function drawPin({ canvas, scale }: Scene, y: number, color: string): void {
  const x = scale.left - BAR_WIDTH - PIN_WIDTH / 2 - 4;
  fillBox(canvas, { left: x - 2, top: y - 5, width: 5, height: 5 }, color);
  fillBox(canvas, { left: x - 4, top: y, width: 9, height: 2 }, color);
  fillBox(canvas, { left: x, top: y + 2, width: 1, height: 4 }, color);
}

function offer(title: string, action: string, click: () => void, facts: readonly Fact[] = []): Hit {
  return { tip: { title, facts: [...facts, ['Click', action]] }, cursor: 'pointer', click };
}

/** The track's name expands it, and the pin that appears beside it pins it. */
function trackHit({ workspace, scale }: Scene, area: Area, entry: Entry, { x }: Point): Hit {
  const { lane, track } = entry;
  const left = scale.left - BAR_WIDTH - PIN_WIDTH - 4;
  const isOnPin = x > left;
  const [action, toggle] = isOnPin
    ? [area.isPinned ? 'unpin' : 'pin to the top', togglePinned]
    : hiddenLevels(workspace, area, entry) > 0
      ? ['show all its levels', expandAlone]
      : [lane.kind === 'flame' ? 'collapse' : 'expand', toggleExpanded];
  const paint = (scene: Scene): void => {
    const { canvas, theme } = scene;
    const y = Math.round(labelY(entry, area));
    fillBox(canvas, { left, top: y - 7, width: PIN_WIDTH, height: 14 }, theme.panel);
    drawPin(scene, y, isOnPin || area.isPinned ? theme.accent : theme.faint);
  };
  return {
    ...offer(track.name, action, () => toggle(workspace, track.id), trackFacts(track).slice(1)),
    paint,
  };
}

/** `level` is that of the column under the pointer, unless it is the one with the names. */
export function gutterHit(
  scene: Scene,
  area: Area,
  entry: Entry,
  level: Level | undefined,
  point: Point,
): Hit {
  const { workspace } = scene;
  const { lane, track } = entry;
  const tracks = counted(lane.count, 'track');
  if (lane.kind === 'fold') return offer(tracks, 'unfold', () => toggleFolded(workspace, lane));
  if (lane.count > 1) {
    const count = Math.min(lane.count * ROWS_AFTER_ZOOMING, workspace.list.count ?? 0);
    const zoom = (): void => fitPlaces(workspace, { first: lane.first - count / 2, count });
    return offer(`${track.name}, for ${tracks}`, 'zoom in', zoom, trackFacts(track).slice(1));
  }
  if (!level) return trackHit(scene, area, entry, point);
  const group = workspace.list.runAround(lane.first, (other) => level.same(track, other));
  return offer(level.nameOf(track), `fold ${counted(group.count, 'track')}`, () =>
    toggleFolded(workspace, group),
  );
}
