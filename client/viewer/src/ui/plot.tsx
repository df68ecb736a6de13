import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Box, Point } from '../base/geometry';
import type { Theme } from '../state/theme';
import { prepareCanvas } from '../timeline/paint/canvas';
import type { Hit, Probe } from '../timeline/scene';
import { useObserved, useSize, useWorkspace } from './hooks';
import { Tooltip } from './tooltip';

/** Paints a plot that fills `box`. It may return a probe, whose hits give tooltips and take clicks. */
export type PlotPainter = (canvas: CanvasRenderingContext2D, box: Box, theme: Theme) => Probe | undefined;

/** A canvas for a panel's chart or heat map. It follows its size, the theme and `paint`. */
export function Plot({ label, paint }: { label: string; paint: PlotPainter }): JSX.Element {
  const theme = useObserved(useWorkspace().app.theme);
  const { ref, width, height } = useSize<HTMLCanvasElement>();
  const probe = useRef<Probe>();
  const [hover, setHover] = useState<{ point: Point; hit: Hit | undefined }>();
  useLayoutEffect(() => {
    if (!ref.current || width === 0 || height === 0) return;
    const canvas = prepareCanvas(ref.current, width, height, theme.surface);
    probe.current = paint(canvas, { left: 0, top: 0, width, height }, theme);
  }, [paint, width, height, theme]);
  return (
    <div class="plot">
      <canvas
        ref={ref}
        role="img"
        aria-label={label}
        style={{ cursor: hover?.hit?.click ? 'pointer' : '' }}
        onPointerMove={({ offsetX: x, offsetY: y }) =>
          setHover({ point: { x, y }, hit: probe.current?.({ x, y }) })
        }
        onPointerLeave={() => setHover(undefined)}
        onClick={({ offsetX: x, offsetY: y }) => probe.current?.({ x, y })?.click?.()}
      />
      {hover?.hit?.tip && ref.current && (
        <Tooltip tip={hover.hit.tip} point={hover.point} over={ref.current} />
      )}
    </div>
  );
}
