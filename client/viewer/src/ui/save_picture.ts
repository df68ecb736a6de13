// The timeline as a file that makes sense by itself: with the trace's name above it, and the legend below.
import { cssColor, type Rgb } from '../base/color';
import { briefName, formatExact } from '../base/format';
import { upTo } from '../base/lists';
import type { Workspace } from '../state/workspace';
import { drawName, drawText, fillBox, prepareCanvas, textWidth } from '../timeline/paint/canvas';
import { CATEGORIES, heatColor } from '../timeline/palette';
import { fileNameOf, saveFile } from './save';

const MARGIN = 10;
const TITLE_HEIGHT = 30;
const LINE = 18;
const SWATCH = 10;
const WIDEST_NAME = 240;
const MOST_LINES_OF_FUNCTIONS = 5;

interface Entry {
  readonly name: string;
  /** A heading has none. */
  readonly color?: Rgb;
}

/** Each begins on a line of its own. */
function legendsOf({ view, palette, shownFunctions, trace }: Workspace): Entry[][] {
  if (trace.info.tracks === 0) return [];
  const functions = shownFunctions.value.map((func) => ({
    name: briefName(func.name),
    color: palette.shownColor(func),
  }));
  const shares = upTo(5).map((step) => ({ name: `${25 * step} %`, color: heatColor(step / 4) }));
  const own = {
    function: [[{ name: 'Functions:' }, ...functions]],
    waiting: [[{ name: 'Share of time waiting:' }, ...shares]],
    category: [],
  };
  return [...own[view.value.coloring], [{ name: 'Categories:' }, ...Object.values(CATEGORIES)]];
}

function linesOf(canvas: CanvasRenderingContext2D, entries: readonly Entry[], width: number) {
  const lines: (Entry & { left: number })[][] = [];
  let left = Infinity;
  for (const entry of entries) {
    const needed =
      Math.min(textWidth(canvas, entry.name), WIDEST_NAME) + (entry.color === undefined ? 0 : SWATCH + 5);
    if (left + needed > width - MARGIN) {
      left = MARGIN;
      lines.push([]);
    }
    lines.at(-1)?.push({ ...entry, left });
    left += needed + 14;
  }
  const leftOut = lines.splice(MOST_LINES_OF_FUNCTIONS).flat().length;
  return leftOut > 0
    ? [...lines, [{ name: `and ${leftOut} or more that take less room`, left: MARGIN }]]
    : lines;
}

function titleOf({ trace, span, view }: Workspace): string {
  const { filter, search } = view.value;
  const time = `${formatExact(span.from)} to ${formatExact(span.to)}`;
  return [trace.info.name, time, filter && `tracks: ${filter}`, search && `search: ${search}`]
    .filter(Boolean)
    .join('  ·  ');
}

export function savePicture(workspace: Workspace): void {
  const timeline = document.querySelector<HTMLCanvasElement>('#timeline');
  if (!timeline) return;
  const theme = workspace.app.theme.value;
  const [width, height] = [timeline.clientWidth, timeline.clientHeight];
  const image = document.createElement('canvas');
  const ruler = prepareCanvas(image, 1, 1, theme.surface);
  const lines = legendsOf(workspace).flatMap((entries) => linesOf(ruler, entries, width));
  const legendTop = TITLE_HEIGHT + height + MARGIN / 2;
  const canvas = prepareCanvas(image, width, legendTop + lines.length * LINE + MARGIN / 2, theme.surface);
  drawText(canvas, titleOf(workspace), MARGIN, TITLE_HEIGHT / 2, theme.text, width - 2 * MARGIN);
  canvas.drawImage(timeline, 0, TITLE_HEIGHT, width, height);
  for (const top of [TITLE_HEIGHT - 1, TITLE_HEIGHT + height])
    fillBox(canvas, { left: 0, top, width, height: 1 }, theme.line);
  lines.forEach((line, index) => {
    const y = legendTop + (index + 0.5) * LINE;
    for (const { name, color, left } of line) {
      if (color === undefined) {
        drawText(canvas, name, left, y, theme.faint);
        continue;
      }
      fillBox(
        canvas,
        { left: Math.round(left), top: y - SWATCH / 2, width: SWATCH, height: SWATCH },
        cssColor(color),
      );
      drawName(canvas, name, left + SWATCH + 5, y, theme.text, WIDEST_NAME);
    }
  });
  image.toBlob((picture) => {
    if (picture) saveFile(fileNameOf(workspace.trace.info, '.png'), picture);
  });
}
