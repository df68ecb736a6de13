// The labels to the left of the rows: a tree of hosts, processes and threads, one column for each.
import { cssColor, mixed, parseColor } from '../../base/color';
import { counted } from '../../base/format';
import { clamp, type Point } from '../../base/geometry';
import { trackFacts } from '../../data/facts';
import type { Track } from '../../data/tracks';
import { fitPlaces, toggleExpanded, toggleFolded, togglePinned } from '../../state/navigation';
import type { Workspace } from '../../state/workspace';
import { flameHeight } from '../layout';
import { heatColor } from '../palette';
import { type Area, laneAt, type ShownLane } from '../picture';
import type { Hit, Scene } from '../scene';
import { drawText, fillBox, prepareCanvas, textWidth } from './canvas';
import { barHeight } from './rows';

const GROUP_WIDTH = 86;
const NAME_WIDTH = 184;
const BAR_WIDTH = 22;
const PIN_WIDTH = 16;
const LINE = 12;
/** How far from the median a track's waiting share must be for its name to stand out. */
const OUTLYING = 0.05;

interface Level {
  readonly count: 'hosts' | 'processes';
  nameOf(track: Track): string;
  same(a: Track, b: Track): boolean;
}

const HOSTS: Level = { count: 'hosts', nameOf: (track) => track.host, same: (a, b) => a.host === b.host };
const PROCESSES: Level = {
  count: 'processes',
  nameOf: (track) => track.processName,
  same: (a, b) => a.process === b.process,
};

/** A lane whose track is known. `top` is on the canvas. */
interface Entry {
  readonly lane: ShownLane;
  readonly track: Track;
  readonly top: number;
}

/** Only those that group something. */
function levelsOf({ trace: { info }, list }: Workspace): Level[] {
  return [HOSTS, PROCESSES].filter(
    ({ count }) => list.isGrouped && info[count] > 1 && info[count] < info.tracks,
  );
}

/** Then the name of the process says it all. */
const isOneTrackEach = ({ trace: { info } }: Workspace): boolean =>
  info.tracks === info.processes && info.tracks > 1;

export function gutterWidth(workspace: Workspace): number {
  const levels = levelsOf(workspace);
  const names = isOneTrackEach(workspace) ? 0.75 : levels.includes(PROCESSES) ? 1 : 1.25;
  return Math.max(levels.length * GROUP_WIDTH + names * NAME_WIDTH, NAME_WIDTH);
}

function drawCaret({ canvas, theme }: Scene, x: number, y: number, isOpen: boolean): void {
  const corners = isOpen ? [[-3.5, -2], [3.5, -2], [0, 2.5]] : [[-2, -3.5], [2.5, 0], [-2, 3.5]]; // prettier-ignore
  canvas.beginPath();
  for (const [dx = 0, dy = 0] of corners) canvas.lineTo(x + dx, y + dy);
  canvas.fillStyle = theme.faint;
  canvas.fill();
}

function drawPin({ canvas, scale }: Scene, y: number, color: string): void {
  const x = scale.left - BAR_WIDTH - PIN_WIDTH / 2 - 4;
  fillBox(canvas, { left: x - 2, top: y - 5, width: 5, height: 5 }, color);
  fillBox(canvas, { left: x - 4, top: y, width: 9, height: 2 }, color);
  fillBox(canvas, { left: x, top: y + 2, width: 1, height: 4 }, color);
}

function labelY({ lane, top }: Entry, area: Area): number {
  if (lane.kind !== 'flame') return top + lane.height / 2;
  return Math.min(Math.max(top, area.box.top), top + lane.height - flameHeight(1)) + 9;
}

/** A fold may hold several groups of a level, and then belongs to none. */
function isWithinGroup({ list }: Workspace, { lane }: Entry, level: Level): boolean {
  if (lane.kind !== 'fold') return true;
  const [first, last] = [list.at(lane.first), list.at(lane.first + lane.count - 1)];
  return first !== undefined && last !== undefined && level.same(first, last);
}

function paintGroups(scene: Scene, area: Area, entries: readonly Entry[], level: Level, left: number): void {
  const { canvas, theme, scale, workspace } = scene;
  let free = -Infinity;
  entries.forEach((entry, index) => {
    const previous = entries[index - 1];
    if ((previous && level.same(previous.track, entry.track)) || !isWithinGroup(workspace, entry, level))
      return;
    const y = Math.max(labelY(entry, area), entry.top + LINE / 2 + 1, area.box.top + LINE / 2 + 1);
    if (y < free) return;
    free = y + LINE + 2;
    if (previous)
      fillBox(canvas, { left, top: entry.top - 1, width: scale.left - left, height: 1 }, theme.line);
    drawCaret(scene, left + 10, y, entry.lane.kind !== 'fold');
    drawText(canvas, level.nameOf(entry.track), left + 18, y, theme.text, GROUP_WIDTH - 20);
  });
}

/** The main thread whose waiting is most unlike that of the others, if it clearly is. */
function outlierOf(entries: readonly Entry[]): Entry | undefined {
  const mains = entries.filter(({ track }) => track.isMain);
  const shares = new Float64Array(mains.map(({ track }) => track.waitingShare)).sort();
  const shareAt = (quantile: number): number => shares[Math.round((shares.length - 1) * quantile)] ?? 0;
  const [below, above] = [shareAt(0.5) - shareAt(0), shareAt(1) - shareAt(0.5)];
  if (Math.max(below, above) < Math.max(OUTLYING, 2 * (shareAt(0.75) - shareAt(0.25)))) return undefined;
  const extreme = shareAt(below > above ? 0 : 1);
  return mains.find(({ track }) => track.waitingShare === extreme);
}

function nameOf(workspace: Workspace, { lane, track }: Entry, levels: readonly Level[]): string {
  if (lane.kind === 'fold') return counted(lane.count, 'track');
  const prefix = `${track.processName} / `;
  if (!track.name.startsWith(prefix)) return track.name;
  if (isOneTrackEach(workspace)) return track.processName;
  return levels.includes(PROCESSES) ? track.name.slice(prefix.length) : track.name;
}

/** Thin rows get a name now and then, with a tick at the row that it belongs to. */
function paintNames(scene: Scene, area: Area, entries: readonly Entry[], levels: readonly Level[]): void {
  const { canvas, theme, scale, workspace } = scene;
  const [left, right] = [levels.length * GROUP_WIDTH + 18, scale.left - BAR_WIDTH - 8];
  const outlier = outlierOf(entries);
  let free = levels.includes(PROCESSES) ? Infinity : area.box.top + LINE / 2;
  for (const entry of entries) {
    const y = labelY(entry, area);
    const color = entry === outlier ? theme.accent : undefined;
    if (entry.lane.height >= LINE) {
      if (entry.lane.kind !== 'fold') drawCaret(scene, left - 8, y, entry.lane.kind === 'flame');
      if (area.isPinned) drawPin(scene, y, theme.accent);
      const room = right - left - (area.isPinned ? PIN_WIDTH : -4);
      drawText(canvas, nameOf(workspace, entry, levels), left, y, color ?? theme.text, room);
    } else if (color ?? (y >= free && !(outlier && Math.abs(y - labelY(outlier, area)) < LINE))) {
      const name = nameOf(workspace, entry, levels);
      const start = Math.max(right - 4 - textWidth(canvas, name), left - 12);
      const textY = clamp(y, area.box.top + LINE / 2, area.box.top + area.box.height - LINE / 2);
      drawText(canvas, name, start, textY, color ?? theme.faint, right - 3 - start);
      fillBox(canvas, { left: right, top: Math.floor(y), width: 4, height: 1 }, color ?? theme.faint);
    } else {
      continue;
    }
    free = Math.max(free, y + 1.5 * LINE);
  }
}

/** A bar for each track's waiting share over the whole trace. */
function paintBars({ canvas, theme, scale }: Scene, area: Area, entries: readonly Entry[]): void {
  canvas.fillStyle = cssColor(mixed(parseColor(theme.panel), heatColor(1), 0.6));
  for (const entry of entries) {
    const { waitingShare } = entry.track;
    const height = Math.min(barHeight(entry.lane), 8);
    const top = Math.round(labelY(entry, area) - height / 2);
    const width = Math.ceil(waitingShare * BAR_WIDTH);
    canvas.fillRect(scale.left - 2 - width, top, width, height);
  }
}

function gutterHit(scene: Scene, area: Area, entry: Entry, level: Level | undefined, { x }: Point): Hit {
  const { workspace, scale } = scene;
  const { lane, track } = entry;
  const act = (title: string, action: string, click: () => void): Hit => ({
    tip: { title, facts: [...(level ? [] : trackFacts(track).slice(1)), ['Click', action]] },
    cursor: 'pointer',
    click,
  });
  if (lane.kind === 'fold')
    return act(counted(lane.count, 'track'), 'unfold', toggleFolded.bind(null, workspace, lane));
  if (lane.count > 1) {
    const count = Math.min(lane.count * 32, workspace.list.count ?? 0);
    const places = { first: lane.first - count / 2, count };
    return act(
      `${track.name}, for ${counted(lane.count, 'track')}`,
      'zoom in',
      fitPlaces.bind(null, workspace, places),
    );
  }
  if (level) {
    const group = workspace.list.runAround(lane.first, (other) => level.same(track, other));
    return act(
      level.nameOf(track),
      `fold ${counted(group.count, 'track')}`,
      toggleFolded.bind(null, workspace, group),
    );
  }
  const isOnPin = x > scale.left - BAR_WIDTH - PIN_WIDTH - 4;
  const hit = isOnPin
    ? act(
        track.name,
        area.isPinned ? 'unpin' : 'pin to the top',
        togglePinned.bind(null, workspace, track.id),
      )
    : act(
        track.name,
        lane.kind === 'flame' ? 'collapse' : 'expand',
        toggleExpanded.bind(null, workspace, track.id),
      );
  const paint = (current: Scene): void => {
    const y = Math.round(labelY(entry, area));
    const left = scale.left - BAR_WIDTH - PIN_WIDTH - 4;
    fillBox(current.canvas, { left, top: y - 7, width: PIN_WIDTH, height: 14 }, current.theme.panel);
    drawPin(current, y, isOnPin || area.isPinned ? current.theme.accent : current.theme.faint);
  };
  return { ...hit, paint };
}

const isSameEntry = (a: Entry, b: Entry | undefined): boolean =>
  a.track === b?.track &&
  a.top === b.top &&
  a.lane.height === b.lane.height &&
  a.lane.kind === b.lane.kind &&
  a.lane.count === b.lane.count;

/** Panning and zooming leave the labels as they are, so their image is kept until the view comes to rest. */
export class GutterPainter {
  readonly #image = document.createElement('canvas');
  #painted: { entries: readonly Entry[]; key: string } | undefined;

  paint(scene: Scene, area: Area, rowHeight: number): void {
    const { workspace, scale, canvas, theme, settled } = scene;
    const entries: Entry[] = [];
    for (const lane of area.lanes) {
      const track = lane.track === undefined ? undefined : workspace.trace.tracks.get(lane.track);
      if (track) entries.push({ lane, track, top: area.box.top + lane.top });
    }
    if (entries.length === 0) return;
    const { info } = workspace.trace;
    const hasRoom = (level: Level): boolean => (rowHeight * info.tracks) / info[level.count] >= LINE + 2;
    const levels = area.isPinned ? [] : levelsOf(workspace).filter(hasRoom);
    const key = [entries.length, levels.length, scale.left, area.box.height, theme.dark].join();
    const isCurrent =
      this.#painted?.key === key &&
      this.#painted.entries.every((entry, index) => isSameEntry(entry, entries[index]));
    if (settled || !isCurrent) {
      this.#paintImage(scene, area, entries, levels);
      this.#painted = { entries, key };
    }
    const { width, height } = this.#image;
    canvas.drawImage(this.#image, 0, area.box.top, width / devicePixelRatio, height / devicePixelRatio);
    scene.probes.push((point) => {
      const lane = point.x < scale.left ? laneAt(area, point.y) : undefined;
      const entry = lane && entries.find((other) => other.lane === lane);
      return entry && gutterHit(scene, area, entry, levels[Math.floor(point.x / GROUP_WIDTH)], point);
    });
  }

  #paintImage(onScreen: Scene, area: Area, entries: readonly Entry[], levels: readonly Level[]): void {
    const { scale, theme } = onScreen;
    const canvas = prepareCanvas(this.#image, Math.max(scale.left, 1), area.box.height, theme.panel);
    canvas.translate(0, -area.box.top);
    const scene = { ...onScreen, canvas };
    levels.forEach((level, column) => {
      paintGroups(scene, area, entries, level, column * GROUP_WIDTH);
    });
    paintNames(scene, area, entries, levels);
    paintBars(scene, area, entries);
  }
}
