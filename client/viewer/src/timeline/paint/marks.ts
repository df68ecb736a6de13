// The user's marks: a strip with their names, and lines down through the rows.
import { type Box, inside } from '../../base/geometry';
import { lengthOf } from '../../base/time';
import { spanFacts } from '../../data/facts';
import { showMark } from '../../state/marks';
import type { Mark } from '../../state/view';
import type { Painter, Scene, Strip } from '../scene';
import { clipped, drawText, fillBox, textWidth } from './canvas';
import { labelStrip } from './columns';

const LONGEST_FLAG = 240;

function shownMarks({ workspace, scale }: Scene): Mark[] {
  const isShown = ({ span }: Mark): boolean => span.to > scale.span.from && span.from < scale.span.to;
  return workspace.view.value.marks.filter(isShown).sort((a, b) => Number(a.span.from - b.span.from));
}

/** Returns where it lies. */
function paintFlag({ canvas, theme, scale }: Scene, box: Box, { span, name }: Mark): Box {
  const begin = Math.max(Math.round(scale.nearXOf(span.from)), scale.left);
  const width = Math.min(textWidth(canvas, name), LONGEST_FLAG) + 12;
  const flag = { ...box, left: Math.min(begin, scale.right - width), width };
  fillBox(canvas, { ...box, left: begin, width: scale.nearXOf(span.to) - begin }, theme.flow, 0.25);
  fillBox(canvas, { ...flag, left: flag.left - 1 }, theme.surface);
  fillBox(canvas, flag, theme.flow);
  drawText(canvas, name, flag.left + 6, box.top + box.height / 2 - 1, theme.surface, LONGEST_FLAG);
  return flag;
}

export const markStrip: Strip = {
  height: 15,
  paint(scene, box) {
    const { workspace } = scene;
    labelStrip(scene, box, 'Your marks');
    clipped(scene.canvas, box, () => {
      for (const mark of shownMarks(scene)) {
        const flag = paintFlag(scene, box, mark);
        const tip = {
          title: mark.name,
          facts: spanFacts(mark.span).slice(0, lengthOf(mark.span) > 1 ? 2 : 1),
        };
        const click = (): void => showMark(workspace, mark);
        scene.probes.push((point) => (inside(point, flag) ? { tip, cursor: 'pointer', click } : undefined));
      }
    });
  },
};

export const paintMarkLines: Painter = (scene) => {
  const { canvas, theme, scale, rows } = scene;
  for (const { span } of shownMarks(scene)) {
    for (const time of lengthOf(span) > 1 ? [span.from, span.to] : [span.from])
      fillBox(canvas, { ...rows, left: Math.round(scale.nearXOf(time)), width: 1 }, theme.flow);
  }
};
