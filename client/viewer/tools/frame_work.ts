// The main thread's work in each frame, from Chromium's own trace.
import type { Browser, Page } from './browser';

/** Times are microseconds. */
interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  ts: number;
  dur?: number;
  tdur?: number;
}

export interface FrameWork {
  /** All tasks from one frame to the next: scripts, layout, painting, replies and garbage collection. */
  readonly wallMs: number[];
  /** The same without the time for which other programs had the core. */
  readonly cpuMs: number[];
}

export async function frameWork(
  browser: Browser,
  page: Page,
  script: () => Promise<void>,
): Promise<FrameWork> {
  await browser.startTracing(page, {
    categories: ['devtools.timeline', 'disabled-by-default-devtools.timeline'],
  });
  await script();
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString()) as {
    traceEvents: TraceEvent[];
  };
  const frames = traceEvents.filter(({ name }) => name === 'FireAnimationFrame');
  const isMain = ({ pid, tid }: TraceEvent): boolean => pid === frames[0]?.pid && tid === frames[0].tid;
  const tasks = traceEvents
    .filter((event) => event.name === 'RunTask' && isMain(event))
    .sort((a, b) => a.ts - b.ts);
  const work: FrameWork = { wallMs: [], cpuMs: [] };
  let [wall, cpu, end] = [0, 0, 0];
  for (const { ts, dur = 0, tdur = 0 } of tasks) {
    if (ts < end) continue;
    [wall, cpu, end] = [wall + dur, cpu + tdur, ts + dur];
    if (!frames.some((frame) => frame.ts >= ts && frame.ts < end)) continue;
    work.wallMs.push(wall / 1000);
    work.cpuMs.push(cpu / 1000);
    [wall, cpu] = [0, 0];
  }
  return work;
}
