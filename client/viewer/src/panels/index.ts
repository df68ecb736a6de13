import { clocksPanel } from './clocks';
import { collectivesPanel } from './collectives';
import { comparePanel } from './compare';
import { countersPanel } from './counters';
import { criticalPathPanel } from './critical_path';
import { detailsPanel } from './details';
import { diagnosisPanel } from './diagnosis';
import { exportPanel } from './export';
import { fitPanel } from './fit';
import { flamePanel } from './flame';
import { gpuPanel } from './gpu';
import { iterationsPanel } from './iterations';
import { marksPanel } from './marks';
import { matrixPanel } from './matrix';
import type { Panel } from './panel';
import { profilePanel } from './profile';
import { sqlPanel } from './sql';
import { tracePanel } from './trace';
import { tracksPanel } from './tracks';

/** In the order of their tabs. */
export const PANELS: readonly Panel[] = [
  diagnosisPanel,
  profilePanel,
  flamePanel,
  gpuPanel,
  iterationsPanel,
  matrixPanel,
  collectivesPanel,
  criticalPathPanel,
  comparePanel,
  detailsPanel,
  tracksPanel,
  sqlPanel,
  countersPanel,
  clocksPanel,
  fitPanel,
  marksPanel,
  exportPanel,
  tracePanel,
];
