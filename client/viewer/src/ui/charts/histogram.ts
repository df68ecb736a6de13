import { formatCount } from '../../base/format';
import { inside } from '../../base/geometry';
import { greatest } from '../../base/lists';
import { fillBox } from '../../timeline/paint/canvas';
import type { Hit } from '../../timeline/scene';
import type { PlotPainter } from '../plot';
import { inset, paintBottomAxis, paintLeftAxis, paintTitles } from './axes';

const MARGIN = { left: 76, right: 16, top: 10, bottom: 36 };
const WIDEST_BAR = 64;
/** So that one outlier among millions can be seen. */
const LOWEST_BAR = 2;

export interface Bin {
  /** Where it begins. */
  readonly label: string;
  readonly count: number;
  readonly hit: Hit;
}

export function histogramPainter(
  bins: readonly Bin[],
  { across, up, color }: { across: string; up: string; color?: string | undefined },
): PlotPainter {
  const counts = bins.map(({ count }) => count);
  const most = greatest(counts, 1);
  return (canvas, whole, theme) => {
    const room = inset(whole, MARGIN);
    const box = { ...room, width: Math.min(room.width, bins.length * WIDEST_BAR) };
    const [step, bottom] = [box.width / bins.length, box.top + box.height];
    counts.forEach((count, index) => {
      const height = count && Math.max(Math.round((count / most) * box.height), LOWEST_BAR);
      const left = Math.round(box.left + index * step);
      const width = Math.max(Math.round(box.left + (index + 1) * step) - left - 1, 1);
      fillBox(canvas, { left, top: bottom - height, width, height }, color ?? theme.accent);
    });
    fillBox(canvas, { ...box, top: bottom, height: 1 }, theme.line);
    const marks = bins.map(({ label }, index) => ({ at: index / bins.length, label }));
    paintBottomAxis(canvas, box, theme, marks);
    paintLeftAxis(canvas, box, theme, [
      { at: 0, label: formatCount(most) },
      { at: 1, label: '0' },
    ]);
    paintTitles(canvas, box, theme, across, up);
    return (point) => (inside(point, box) ? bins[Math.floor((point.x - box.left) / step)]?.hit : undefined);
  };
}
