import type { Rgb } from '../base/color';
import type { Fact } from '../base/format';
import type { Box, Point } from '../base/geometry';
import type { TimeScale } from '../base/time';
import type { Theme } from '../state/theme';
import type { Workspace } from '../state/workspace';
import type { ExtentOf } from './extents';

export interface Tip {
  readonly title: string;
  readonly color?: Rgb;
  readonly facts?: readonly Fact[];
  /** Callers, outermost first. */
  readonly path?: readonly string[];
}

/** Something under the pointer. */
export interface Hit {
  readonly tip?: Tip;
  readonly cursor?: string;
  /** Counts only where nothing else is under the pointer. */
  readonly givesWay?: boolean;
  /** Marks it while it is hovered over. */
  readonly paint?: Painter;
  readonly click?: () => void;
  readonly doubleClick?: () => void;
  /** Asks the server for what the picture does not hold. The result takes this hit's place. */
  readonly refine?: (signal?: AbortSignal) => Promise<Hit>;
}

export type Probe = (point: Point) => Hit | undefined;

/** One picture of the timeline, while it is being painted. Coordinates are CSS pixels. */
export interface Scene {
  readonly workspace: Workspace;
  readonly canvas: CanvasRenderingContext2D;
  readonly theme: Theme;
  /** The gutter with the labels lies to the left of it. */
  readonly scale: TimeScale;
  /** The part of the canvas that shows tracks. */
  readonly rows: Box;
  /** The view is at rest and its frames have arrived, so other queries would hold nothing up. */
  readonly settled: boolean;
  /** Painters add to these. The last that finds something wins. */
  readonly probes: Probe[];
  /** Where a track lies, perhaps off screen. Undefined if it is not in the list. */
  readonly extentOf: ExtentOf;
}

export type Painter = (scene: Scene) => void;

/** A band above the rows. */
export interface Strip {
  readonly height: number;
  paint(scene: Scene, box: Box): void;
}
