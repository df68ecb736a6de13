// The gutter lies to the left of the rows. It is a tree of hosts, processes and threads, one column for each.
import type { Track } from '../../data/tracks';
import type { Workspace } from '../../state/workspace';
import { flameHeight, levelsIn } from '../flames';
import type { Area, ShownLane } from '../picture';

export const GROUP_WIDTH = 86;
const NAME_WIDTH = 184;
export const BAR_WIDTH = 22;
export const PIN_WIDTH = 16;

export interface Level {
  readonly count: 'hosts' | 'processes';
  nameOf(track: Track): string;
  same(a: Track, b: Track): boolean;
}

const HOSTS: Level = { count: 'hosts', nameOf: (track) => track.host, same: (a, b) => a.host === b.host };
export const PROCESSES: Level = {
  count: 'processes',
  nameOf: (track) => track.processName,
  same: (a, b) => a.process === b.process,
};

/** A lane whose track is known. `top` is on the canvas. */
export interface Entry {
  readonly lane: ShownLane;
  readonly track: Track;
  readonly top: number;
}

/** Only those that group something. */
export function levelsOf({ trace: { info }, list }: Workspace): Level[] {
  return [HOSTS, PROCESSES].filter(
    ({ count }) => list.isGrouped && info[count] > 1 && info[count] < info.tracks,
  );
}

/** Then the name of the process says it all. */
export const isOneTrackEach = ({ trace: { info } }: Workspace): boolean =>
  info.tracks === info.processes && info.tracks > 1;

export function gutterWidth(workspace: Workspace): number {
  const levels = levelsOf(workspace);
  const names = isOneTrackEach(workspace) ? 0.75 : levels.includes(PROCESSES) ? 1 : 1.25;
  return Math.max(levels.length * GROUP_WIDTH + names * NAME_WIDTH, NAME_WIDTH);
}

export function labelY({ lane, top }: Entry, area: Area): number {
  if (lane.kind !== 'flame') return top + lane.height / 2;
  const lastLevel = top + lane.height - flameHeight(1, { levelHeight: area.levelHeight, mostLevels: 1 });
  return Math.min(Math.max(top, area.box.top), lastLevel) + Math.ceil(area.levelHeight / 2);
}

/** How many levels a flame chart has lost so that all fit in. */
export function hiddenLevels(workspace: Workspace, area: Area, { lane, track }: Entry): number {
  return lane.kind === 'flame'
    ? Math.max(workspace.levelsOf(track.id) - levelsIn(lane.height, area.levelHeight), 0)
    : 0;
}
