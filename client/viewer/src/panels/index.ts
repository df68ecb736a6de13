import { countersPanel } from './counters';
import { detailsPanel } from './details';
import type { Panel } from './panel';
import { profilePanel } from './profile';
import { tracePanel } from './trace';
import { tracksPanel } from './tracks';

/** In the order of their tabs. */
export const PANELS: readonly Panel[] = [profilePanel, detailsPanel, tracksPanel, countersPanel, tracePanel];
