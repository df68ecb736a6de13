// The measured time at each message size, and the fitted pieces. Both axes are logarithmic.
import type { FitPiecesRow, FitPointsRow } from 'generated/tables';
import { formatBytes, formatCount, formatDuration, formatExact } from '../base/format';
import { inside } from '../base/geometry';
import { greatest, upTo } from '../base/lists';
import { clipped, fillBox } from '../timeline/paint/canvas';
import type { Tip } from '../timeline/scene';
import { inset, type Mark, paintBottomAxis, paintLeftAxis, paintTitles } from '../ui/charts/axes';
import type { PlotPainter } from '../ui/plot';

const MARGIN = { left: 66, right: 14, top: 6, bottom: 36 };
const SEGMENTS = 48;
/** The room beyond the least and the greatest value, as a factor. */
const SLACK = 1.3;

/** Values below 1 are taken as 1. */
class LogScale {
  readonly least: number;
  readonly most: number;

  constructor(values: readonly number[]) {
    const most = greatest(values, 1);
    this.least = Math.max(Math.min(most, ...values), 1) / SLACK;
    this.most = most * SLACK;
  }

  shareOf(value: number): number {
    return Math.log(Math.max(value, 1) / this.least) / Math.log(this.most / this.least);
  }

  marks(candidates: readonly number[], format: (value: bigint) => string): Mark[] {
    const shown = candidates.filter((value) => value >= this.least && value <= this.most);
    return shown.map((value) => ({ at: this.shareOf(value), label: format(BigInt(value)) }));
  }
}

const ROUND_SIZES = upTo(40).map((power) => 2 ** power);
const ROUND_TIMES = upTo(13).flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));

function tipOf(point: FitPointsRow): Tip {
  return {
    title: formatBytes(point.bytes),
    facts: [
      ['Calls', formatCount(point.calls)],
      ['Median', formatDuration(point.median_ns)],
      ['Quartiles', `${formatDuration(point.low_ns)} to ${formatDuration(point.high_ns)}`],
      ['Fitted', point.fitted_ns === undefined ? '' : formatDuration(BigInt(Math.round(point.fitted_ns)))],
    ],
  };
}

/** Pairs of bytes and nanoseconds along each piece. The first piece also holds below its boundary. */
function curvesOf(pieces: readonly FitPiecesRow[], sizes: LogScale): [number, number][][] {
  return pieces.map((piece, index) => {
    const from = Math.max(index === 0 ? 0 : Number(piece.boundary), sizes.least, 1);
    const to = Math.max(Number(pieces[index + 1]?.boundary ?? sizes.most), from);
    return upTo(SEGMENTS + 1).map((step) => {
      const bytes = from * (to / from) ** (step / SEGMENTS);
      return [bytes, 1e9 * (piece.seconds + piece.seconds_per_byte * bytes)];
    });
  });
}

export function fitPainter(points: readonly FitPointsRow[], pieces: readonly FitPiecesRow[]): PlotPainter {
  const sizes = new LogScale(points.map((point) => Number(point.bytes)));
  const times = new LogScale(points.flatMap((point) => [point.low_ns, point.high_ns].map(Number)));
  return (canvas, whole, theme) => {
    const box = inset(whole, MARGIN);
    const xOf = (bytes: number | bigint): number => box.left + sizes.shareOf(Number(bytes)) * box.width;
    const yOf = (time: number | bigint): number => box.top + (1 - times.shareOf(Number(time))) * box.height;
    fillBox(canvas, box, theme.panel);
    for (const point of points) {
      const [x, top] = [xOf(point.bytes), yOf(point.high_ns)];
      fillBox(canvas, { left: x - 0.5, top, width: 1, height: yOf(point.low_ns) - top }, theme.accent);
      fillBox(canvas, { left: x - 2, top: yOf(point.median_ns) - 2, width: 4, height: 4 }, theme.accent);
    }
    clipped(canvas, box, () => {
      [canvas.strokeStyle, canvas.lineWidth] = [theme.error, 1.5];
      for (const curve of curvesOf(pieces, sizes)) {
        canvas.beginPath();
        for (const [bytes, time] of curve) canvas.lineTo(xOf(bytes), yOf(time));
        canvas.stroke();
      }
    });
    const upwards = times.marks(ROUND_TIMES, (time) => formatExact(time));
    paintBottomAxis(canvas, box, theme, sizes.marks(ROUND_SIZES, formatBytes));
    paintLeftAxis(
      canvas,
      box,
      theme,
      upwards.map((mark) => ({ ...mark, at: 1 - mark.at })),
    );
    paintTitles(
      canvas,
      box,
      theme,
      pieces.length > 0 ? 'Size (dots: measured; line: fitted)' : 'Size',
      'Time',
    );
    return (pointer) => {
      const distance = (point: FitPointsRow): number => Math.abs(xOf(point.bytes) - pointer.x);
      const [nearest] = [...points].sort((a, b) => distance(a) - distance(b));
      return nearest && inside(pointer, box) ? { tip: tipOf(nearest) } : undefined;
    };
  };
}
