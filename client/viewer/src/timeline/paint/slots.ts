// Single calls: finding the one under the pointer, and marking it.
import { type Fact, counted, formatDuration, formatShare } from '../../base/format';
import { type Box, inside } from '../../base/geometry';
import { attributeFacts, slotFacts, spanFacts, trackFacts } from '../../data/facts';
import { waitingShare } from '../../data/frame';
import { gapAround } from '../../data/gaps';
import { type Slot, slotBehind, slotOf, type Spot } from '../../data/slots';
import type { Track } from '../../data/tracks';
import { fitSpan, pick } from '../../state/navigation';
import { cellAt } from '../cells';
import { extentIn } from '../extents';
import { levelsIn, shownAt } from '../flames';
import { type Area, laneAt, type ShownLane } from '../picture';
import type { Hit, Probe, Scene } from '../scene';
import { clipped, outlineBox } from './canvas';
import { barHeight } from './rows';

const MOST_ATTRIBUTES_IN_A_TIP = 6;

function boxOf({ scale }: Scene, area: Area, lane: ShownLane, { span, depth }: Slot): Box {
  const left = Math.round(scale.nearXOf(span.from));
  const width = Math.max(Math.round(scale.nearXOf(span.to)) - left, 1);
  const top = area.box.top + lane.top;
  if (lane.kind !== 'flame') return { left, width, top, height: barHeight(lane) };
  const level = extentIn(area, lane.first).level(depth);
  return { left, width, top: Math.round(level.top), height: level.height - 1 };
}

export function outlineSlot(scene: Scene, areas: readonly Area[], slot: Slot, thickness: number): void {
  for (const area of areas) {
    const lane = area.lanes.find(({ track }) => track === slot.track);
    if (!lane) continue;
    clipped(scene.canvas, area.box, () => {
      const box = boxOf(scene, area, lane, slot);
      outlineBox(scene.canvas, box, scene.theme.surface, thickness + 1);
      outlineBox(scene.canvas, box, scene.theme.text, thickness);
    });
  }
}

function spotHit({ workspace }: Scene, area: Area, spot: Spot, cellFacts: readonly Fact[]): Hit {
  const { trace, palette } = workspace;
  const { func, parent } = spot.context;
  const tip = {
    title: func.name,
    color: palette.functionColor(func),
    path: parent?.path.map((caller) => caller.func.name),
    facts: cellFacts,
  };
  const refine = async (signal?: AbortSignal): Promise<Hit> => {
    const row = await slotBehind(trace.connection, spot, signal);
    if (!row) return { tip };
    const slot = slotOf(row);
    const attributes = attributeFacts(row.attributes).slice(0, MOST_ATTRIBUTES_IN_A_TIP);
    return {
      tip: { ...tip, facts: [...slotFacts(row), ...cellFacts, ...attributes] },
      paint: (scene) => {
        outlineSlot(scene, [area], slot, 1);
      },
      click: () => {
        pick(workspace, { kind: 'slot', ...slot });
      },
      doubleClick: () => {
        fitSpan(workspace, slot.span);
      },
    };
  };
  return { tip, refine };
}

function gapHit({ workspace }: Scene, area: Area, stream: Track, time: bigint): Hit {
  const tip = { title: 'A gap: click to see why', facts: trackFacts(stream) };
  const refine = async (signal?: AbortSignal): Promise<Hit> => {
    const gap = await gapAround(workspace.trace, stream.id, time, signal);
    return {
      tip: { ...tip, facts: [...spanFacts(gap.span), ...tip.facts] },
      paint: (scene) => outlineSlot(scene, [area], { ...gap, depth: 0 }, 1),
      click: () => pick(workspace, { kind: 'gap', ...gap }),
      doubleClick: () => fitSpan(workspace, gap.span),
    };
  };
  return { tip, refine };
}

export function probeCells(scene: Scene, area: Area): Probe {
  const { scale, workspace } = scene;
  return (point) => {
    const lane = inside(point, area.box) ? laneAt(area, point.y) : undefined;
    const cell = lane && cellAt(lane, Math.floor(((point.x - scale.left) * area.pixels) / scale.width));
    if (!lane || !cell) return undefined;
    const track = workspace.trace.tracks.get(cell.track);
    if (!cell.context)
      return track?.isGpu && lane.count === 1 ? gapHit(scene, area, track, scale.timeAt(point.x)) : undefined;
    const level = Math.floor((point.y - area.box.top - lane.top) / area.levelHeight);
    const context =
      lane.kind === 'flame'
        ? shownAt(workspace.palette, cell.context, level, levelsIn(lane.height, area.levelHeight))
        : workspace.palette.shown(cell.context);
    if (!context) return undefined;
    const waiting = `about ${formatShare(waitingShare(cell.shares))} of ${formatDuration(cell.span.to - cell.span.from)}`;
    const facts: Fact[] = [
      ['Waiting here', workspace.palette.showsWaiting ? waiting : ''],
      ...(track ? trackFacts(track) : []),
      ['Stands for', lane.count > 1 ? counted(lane.count, 'track') : ''],
    ];
    return spotHit(
      scene,
      area,
      { track: cell.track, time: scale.timeAt(point.x), cell: cell.span, context },
      facts,
    );
  };
}
