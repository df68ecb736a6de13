import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { briefName } from '../base/format';
import type { Point } from '../base/geometry';
import type { Tip } from '../timeline/scene';
import { Facts, Swatch } from './controls';

const OFFSET = 16;
const MOST_CALLERS = 6;

/** Lies beside `point` of the element `over`, on whichever side has room. */
export function Tooltip({ tip, point, over }: { tip: Tip; point: Point; over: Element }): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!ref.current) return;
    const { left, top } = over.getBoundingClientRect();
    const place = (at: number, size: number, room: number): number =>
      Math.round(at + OFFSET + size <= room ? at + OFFSET : Math.max(at - OFFSET - size, 0));
    const x = place(left + point.x, ref.current.offsetWidth, innerWidth);
    ref.current.style.transform = `translate(${x}px, ${place(top + point.y, ref.current.offsetHeight, innerHeight)}px)`;
  });
  const { path = [] } = tip;
  const callers = path.length > MOST_CALLERS ? ['…', ...path.slice(-MOST_CALLERS)] : path;
  return (
    <div class="tooltip" role="tooltip" ref={ref}>
      <h3>
        {tip.color !== undefined && <Swatch color={tip.color} />}
        {tip.title}
      </h3>
      {callers.length > 0 && (
        <p class="note">in {callers.map((name) => briefName(name).slice(0, 60)).join(' › ')}</p>
      )}
      <Facts facts={tip.facts ?? []} />
    </div>
  );
}
