// Draws a frame and those below it.
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { cssColor, inkOn, type Rgb } from '../base/color';
import { briefName } from '../base/format';
import type { Point } from '../base/geometry';
import type { Tip } from '../timeline/scene';
import { useSize } from '../ui/hooks';
import { Tooltip } from '../ui/tooltip';
import type { Frame } from './flame_tree';

const LEVEL = 17;
/** A narrower frame cannot be clicked. Zooming to its parent shows it. */
const LEAST_WIDTH = 2;
const LEAST_LABELLED_WIDTH = 36;
/** What a page lays out without a pause. The deepest are left out, and zooming shows them. */
const MOST_FRAMES = 4000;

/** `left` and `width` are shares of the graph's width. */
interface Placed {
  readonly frame: Frame;
  readonly parent: Placed | undefined;
  readonly level: number;
  readonly left: number;
  readonly width: number;
}

function layOut(top: Frame, pixels: number): Placed[] {
  const placed: Placed[] = [{ frame: top, parent: undefined, level: 0, left: 0, width: 1 }];
  for (const parent of placed) {
    let { left } = parent;
    for (const frame of parent.frame.children) {
      const width = Number(frame.time) / Number(top.time);
      if (width * pixels < LEAST_WIDTH || placed.length >= MOST_FRAMES) break;
      placed.push({ frame, parent, level: parent.level + 1, left, width });
      left += width;
    }
  }
  return placed;
}

/** From below the top frame down to this one. */
function pathTo(placed: Placed): Frame[] {
  const path = [];
  for (let at = placed; at.parent; at = at.parent) path.push(at.frame);
  return path.reverse();
}

export interface FlameLook {
  readonly colorOf: (frame: Frame) => Rgb;
  readonly tipOf: (frame: Frame) => Tip;
}

/** `onClick` gets the way from `top` to the frame, which is empty for `top` itself. */
export function FlameView(
  props: FlameLook & { label: string; top: Frame; onClick: (path: readonly Frame[]) => void },
): JSX.Element {
  const { top, colorOf, tipOf, onClick } = props;
  const { ref, width: pixels } = useSize<HTMLDivElement>();
  const [hover, setHover] = useState<{ frame: Frame; point: Point }>();
  const placed = useMemo(() => layOut(top, pixels), [top, pixels]);
  useLayoutEffect(() => {
    setHover(undefined);
    ref.current?.scrollTo(0, 0);
  }, [top]);
  const frames = useMemo(
    () =>
      placed.map((one) => {
        const { frame, level, left, width } = one;
        const [color, { title }] = [colorOf(frame), tipOf(frame)];
        const place = { top: level * LEVEL, left: `${100 * left}%`, width: `${100 * width}%` };
        return (
          <button
            aria-label={title}
            data-level={level}
            data-ns={`${frame.time}`}
            style={{ ...place, '--frame': cssColor(color), color: inkOn(color) }}
            onPointerMove={({ clientX: x, clientY: y }) => setHover({ frame, point: { x, y } })}
            onPointerLeave={() => setHover(undefined)}
            onClick={() => onClick(pathTo(one))}
          >
            {width * pixels >= LEAST_LABELLED_WIDTH && briefName(title)}
          </button>
        );
      }),
    [placed, colorOf, tipOf],
  );
  return (
    <div class="flame" ref={ref} role="group" aria-label={props.label}>
      <div class="frames" style={{ height: ((placed.at(-1)?.level ?? 0) + 1) * LEVEL }}>
        {frames}
      </div>
      {hover && <Tooltip tip={tipOf(hover.frame)} point={hover.point} over={document.documentElement} />}
    </div>
  );
}
