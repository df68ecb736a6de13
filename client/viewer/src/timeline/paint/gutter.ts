import { cssColor, mixed, parseColor } from '../../base/color';
import { counted } from '../../base/format';
import { clamp } from '../../base/geometry';
import { sum } from '../../base/lists';
import type { Workspace } from '../../state/workspace';
import { heatColor } from '../palette';
import { type Area, laneAt } from '../picture';
import type { Scene } from '../scene';
import { drawName, drawText, fillBox, prepareCanvas, textWidth } from './canvas';
import {
  BAR_WIDTH,
  type Entry,
  GROUP_WIDTH,
  hiddenLevels,
  isOneTrackEach,
  labelY,
  type Level,
  levelsOf,
  PIN_WIDTH,
  PROCESSES,
} from './gutter_columns';
import { drawPin, gutterHit } from './gutter_hits';
import { barHeight } from './rows';

const LINE = 12;
/** How far from the median a track's waiting share must be for its name to stand out. */
const OUTLYING = 0.05;
/** A track that waits this much does it for others, as a thread or stream for communication does. */
const WAITS_FOR_OTHERS = 0.95;

function drawCaret({ canvas, theme }: Scene, x: number, y: number, isOpen: boolean): void {
  const corners = isOpen ? [[-3.5, -2], [3.5, -2], [0, 2.5]] : [[-2, -3.5], [2.5, 0], [-2, 3.5]]; // prettier-ignore
  canvas.beginPath();
  for (const [dx = 0, dy = 0] of corners) canvas.lineTo(x + dx, y + dy);
  canvas.fillStyle = theme.faint;
  canvas.fill();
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
    // Where ranks are dealt to hosts in turn, a name would lie beside the rows of another host.
    const beside = entries.slice(index, index + LINE).filter(({ top }) => top < entry.top + LINE);
    const isTooLow =
      sum(beside.map(({ lane }) => lane.height)) < LINE ||
      beside.some(({ track }) => !level.same(track, entry.track));
    if (y < free || isTooLow) return;
    free = y + LINE;
    if (previous)
      fillBox(canvas, { left, top: entry.top - 1, width: scale.left - left, height: 1 }, theme.line);
    drawCaret(scene, left + 10, y, entry.lane.kind !== 'fold');
    drawName(canvas, level.nameOf(entry.track), left + 18, y, theme.text, GROUP_WIDTH - 20);
  });
}

/** The main thread whose waiting is most unlike that of the others, if it clearly is. */
function outlierOf(entries: readonly Entry[]): Entry | undefined {
  if (entries.some(({ track }) => !track.isMain && track.waitingShare > WAITS_FOR_OTHERS)) return undefined;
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
  const isProcessKnown =
    levels.includes(PROCESSES) || (workspace.trace.info.processes === 1 && workspace.trace.info.tracks > 1);
  return isProcessKnown ? track.name.slice(prefix.length) : track.name;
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
      const name = nameOf(workspace, entry, levels);
      // The word that all threads share is the first to go.
      const shown = textWidth(canvas, name) > room ? name.replace(/\bthread (?=-?\d)/, '') : name;
      drawName(canvas, shown, left, y, color ?? theme.text, room);
      const hidden = hiddenLevels(workspace, area, entry);
      if (hidden > 0 && y + 1.5 * LINE < entry.top + entry.lane.height)
        drawText(canvas, `${counted(hidden, 'level')} left out`, left, y + LINE + 1, theme.faint, room);
    } else if (color ?? (y >= free && !(outlier && Math.abs(y - labelY(outlier, area)) < LINE))) {
      const name = nameOf(workspace, entry, levels);
      const start = Math.max(right - 4 - textWidth(canvas, name), left - 12);
      const textY = clamp(y, area.box.top + LINE / 2, area.box.top + area.box.height - LINE / 2);
      drawName(canvas, name, start, textY, color ?? theme.faint, right - 3 - start);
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

  paint(scene: Scene, area: Area): void {
    const { workspace, scale, canvas, theme, settled } = scene;
    const entries: Entry[] = [];
    for (const lane of area.lanes) {
      const track = lane.track === undefined ? undefined : workspace.trace.tracks.get(lane.track);
      if (track) entries.push({ lane, track, top: area.box.top + lane.top });
    }
    if (entries.length === 0) return;
    const { info } = workspace.trace;
    const hasRoom = (level: Level): boolean =>
      (area.layout.rowHeight * info.tracks) / info[level.count] >= LINE + 2;
    const levels = area.isPinned ? [] : levelsOf(workspace).filter(hasRoom);
    const key = [
      entries.length,
      levels.length,
      scale.left,
      area.box.height,
      area.levelHeight,
      theme.dark,
    ].join();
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
