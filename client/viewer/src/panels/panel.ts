import type { FunctionComponent } from 'preact';
import type { Trace } from '../data/trace';

/** A tab below the timeline. To add one, export it from a new file and list it in index.ts. */
export interface Panel {
  /** For the address. */
  readonly id: string;
  readonly title: string;
  /** By default it always is. */
  readonly isAvailable?: (trace: Trace) => boolean;
  /** Whether it is left to the "More" menu, and has a tab only while it is open. */
  readonly isInMenu?: (trace: Trace) => boolean;
  /** Mounted only while the tab is open. */
  readonly Content: FunctionComponent;
}

export const hasTracks = ({ info }: Trace): boolean => info.tracks > 0;
