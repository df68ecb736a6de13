import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Timeline } from '../timeline/timeline';
import { useSelected, useWorkspace } from './hooks';
import { Tooltip } from './tooltip';

function HoverTip({ timeline }: { timeline: Timeline }): JSX.Element | null {
  const shown = useSelected(timeline.hover.shown, (hover) => hover?.hit?.tip && hover);
  return shown?.hit?.tip ? <Tooltip tip={shown.hit.tip} point={shown.point} over={timeline.element} /> : null;
}

export function TimelineView(): JSX.Element {
  const workspace = useWorkspace();
  const ref = useRef<HTMLCanvasElement>(null);
  const [timeline, setTimeline] = useState<Timeline>();
  useLayoutEffect(() => {
    if (!ref.current) return undefined;
    const started = new Timeline(ref.current, workspace);
    setTimeline(started);
    return () => started.stop();
  }, [workspace]);
  return (
    <div class="plot">
      <canvas id="timeline" ref={ref} role="img" aria-label="Timeline" aria-busy tabIndex={0} />
      {timeline && <HoverTip timeline={timeline} />}
    </div>
  );
}
