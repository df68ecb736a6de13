import type { Point } from '../../base/geometry';
import type { Workspace } from '../../state/workspace';
import type { Plan } from '../plan';
import type { Hit } from '../scene';
import type { Hover } from './hover';
import type { Motion } from './motion';

/** What keys and the pointer need of the timeline. */
export interface Surface {
  readonly element: HTMLCanvasElement;
  readonly workspace: Workspace;
  readonly hover: Hover;
  readonly motion: Motion;
  /** Of the last picture. */
  readonly plan: Plan | undefined;
  hitAt(point: Point): Hit | undefined;
}
