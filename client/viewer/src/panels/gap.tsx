// Why a GPU's stream does nothing.
import * as tables from 'generated/tables';
import type { GpuDevicesRow } from 'generated/tables';
import type { JSX } from 'preact';
import { briefName } from '../base/format';
import { instant, shifted, type Span } from '../base/time';
import { spanFacts, trackFacts } from '../data/facts';
import type { Gap } from '../data/gaps';
import { onlyProcess, windowOf } from '../data/scope';
import type { Trace } from '../data/trace';
import type { Track } from '../data/tracks';
import type { AskOptions } from '../net/connection';
import { only } from '../net/table';
import { jumpTo } from '../state/navigation';
import { useAnswer } from '../ui/answer';
import { AnswerView, Facts } from '../ui/controls';
import { useWorkspace } from '../ui/hooks';
import { Section, ZoomButton } from '../ui/section';
import { PartLegend, partsOf, StackedBar } from '../ui/stacked_bar';
import { IdleCauses } from './gpu_devices';
import { causeOf, GPU_PARTS } from './gpu_words';

/** What the GPU of `stream` does during `span`. It has no times before its first work and after its last. */
async function measure({ connection }: Trace, stream: Track, span: Span, options: AskOptions) {
  const { process } = stream;
  const selection = process === undefined ? {} : onlyProcess(process);
  const value = { window: windowOf(span), selection };
  const report = await connection.report(
    only(tables.gpu, 'devices', 'idle'),
    { case: 'gpu', value },
    options,
  );
  const isOwn = (row: Pick<GpuDevicesRow, 'process' | 'device'>): boolean =>
    row.process === process && row.device === stream.row.device;
  return {
    times: report.devices.rows.find(isOwn),
    idle: { ...report.idle, rows: report.idle.rows.filter(isOwn) },
  };
}

async function explain(trace: Trace, gap: Gap, options: AskOptions) {
  const stream = await trace.tracks.load(gap.track);
  if (!stream) throw new Error('This trace has no such track.');
  // Where the server corrects clocks, it moves a window by the process's offset, and its answer shows by how much.
  const first = await measure(trace, stream, instant(gap.time), options);
  const back = gap.time - (first.times?.from_ns ?? gap.time);
  const [here, whole] = await Promise.all([
    back === 0n ? first : measure(trace, stream, instant(gap.time + back), options),
    measure(trace, stream, shifted(gap.span, back), options),
  ]);
  return { gap, stream, here, whole };
}

function Reason({ times, idle }: Awaited<ReturnType<typeof measure>>): JSX.Element {
  const [cause] = idle.rows;
  if (!times) return <>This is before the first recorded work of the GPU, or after its last.</>;
  if (!cause) {
    const doing = times.compute_ns > 0n ? 'computes' : times.exposed_copy_ns > 0n ? 'copies' : 'communicates';
    return <>The GPU is not idle here: it {doing} on another stream.</>;
  }
  return (
    <>
      The GPU is idle here: {causeOf(cause).meaning}.
      {cause.function !== undefined && [' The host is in ', <code>{briefName(cause.function)}</code>, '.']}
    </>
  );
}

function GapSections({ gap, stream, here, whole }: Awaited<ReturnType<typeof explain>>): JSX.Element {
  const workspace = useWorkspace();
  const { times, idle } = whole;
  const parts = partsOf(GPU_PARTS, times ? [times] : []);
  return (
    <div class="columns">
      <Section title="A gap in this stream">
        <div class="reason">
          <Reason {...here} />
        </div>
        <Facts facts={[...spanFacts(gap.span), ...trackFacts(stream)]} />
        <div class="group">
          <ZoomButton span={gap.span} />
        </div>
      </Section>
      {times && (
        <section class="column wide">
          <div class="account">
            <h2>The whole GPU during this gap</h2>
            <StackedBar parts={parts} />
            <PartLegend parts={parts} />
          </div>
          <IdleCauses table={idle} whole={times.span_ns} jump={(evidence) => jumpTo(workspace, evidence)} />
        </section>
      )}
    </div>
  );
}

export function GapDetails({ gap }: { gap: Gap }): JSX.Element {
  const { trace } = useWorkspace();
  const answer = useAnswer(gap, (options) => explain(trace, gap, options));
  return <AnswerView answer={answer}>{(explained) => <GapSections {...explained} />}</AnswerView>;
}
