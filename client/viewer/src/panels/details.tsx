import type { SlotsRow } from 'generated/tables';
import type { JSX } from 'preact';
import { briefName, counted, formatCount, formatDuration } from '../base/format';
import { instant, keyOf, notEmpty, spanOf } from '../base/time';
import { type Arrow, arrowFacts, arrowTitle, type End, endName } from '../data/arrows';
import { arrowsOf, callersOf, stackAt, touching } from '../data/call_arrows';
import { describeEvent, type TraceEvent } from '../data/events';
import { attributeFacts, slotFacts, trackFacts } from '../data/facts';
import { type Launch, type Launched, launchedBy, launchOf } from '../data/launches';
import { type Slot, slotOf, slotsIn } from '../data/slots';
import type { Trace } from '../data/trace';
import { revealSlot, revealSpan, revealTrack, toggleHighlight } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import { useAnswer } from '../ui/answer';
import { AnswerView, Facts } from '../ui/controls';
import { useObserved, useSelected, useView, useWorkspace } from '../ui/hooks';
import { Section, ZoomButton } from '../ui/section';
import { GapDetails } from './gap';
import { hasTracks, type Panel } from './panel';

const MOST_ARROWS = 50n;

/** Picks the innermost call that has one end of an arrow. */
async function goToEnd(workspace: Workspace, arrow: Arrow, end: End): Promise<void> {
  if (end.track === undefined) return;
  const [call] = await stackAt(workspace.trace, arrow, end);
  if (call) revealSlot(workspace, slotOf(call));
  else revealTrack(workspace, end.track);
  revealSpan(workspace, instant(end.time));
}

function EndLink({ arrow, end, label }: { arrow: Arrow; end: End; label: string }): JSX.Element {
  const workspace = useWorkspace();
  const name = useSelected(workspace.trace.arrivals, () => endName(end, workspace.trace.tracks));
  return (
    <button
      class="link"
      disabled={end.track === undefined}
      onClick={() => workspace.trace.watch(goToEnd(workspace, arrow, end))}
    >
      {label} {name}
    </button>
  );
}

function ArrowDetails({ arrow }: { arrow: Arrow }): JSX.Element {
  const { trace } = useWorkspace();
  useSelected(trace.arrivals, () => endName(arrow.send, trace.tracks) + endName(arrow.receive, trace.tracks));
  return (
    <Section title={arrowTitle(arrow)}>
      <Facts facts={arrowFacts(arrow, trace.tracks)} />
      <div class="group">
        <ZoomButton span={arrow.span} />
        <EndLink arrow={arrow} end={arrow.send} label="Go to its start on" />
        <EndLink arrow={arrow} end={arrow.receive} label="Go to its end on" />
      </div>
    </Section>
  );
}

function EventDetails({ event }: { event: TraceEvent }): JSX.Element {
  const { trace } = useWorkspace();
  useObserved(trace.arrivals);
  const { title, facts } = describeEvent(event, trace.tracks);
  return (
    <Section title={title}>
      <Facts facts={facts} />
      <div class="group">
        <ZoomButton span={event.span} />
      </div>
    </Section>
  );
}

async function loadSlot(trace: Trace, slot: Slot, signal?: AbortSignal) {
  const { span, depth, context } = slot;
  const rows = await slotsIn(
    trace.connection,
    slot.track,
    touching({ from: span.from, to: span.from }),
    signal,
  );
  const index = rows.findIndex(
    (call) =>
      call.depth === depth &&
      keyOf(spanOf(call)) === keyOf(span) &&
      (context === undefined || call.context === context),
  );
  const row = rows[index];
  if (!row) return null;
  const [sent, received, track] = await Promise.all([
    arrowsOf(trace, row, 'sentIn', { span, limit: MOST_ARROWS, signal }),
    arrowsOf(trace, row, 'receivedIn', { span, limit: MOST_ARROWS, signal }),
    trace.tracks.load(slot.track),
  ]);
  const [launch, launched] = await Promise.all([
    launchOf(trace, row, received.arrows, signal),
    launchedBy(trace, row, sent.arrows, signal),
  ]);
  const launches = new Set([launch?.arrow, ...(launched?.pieces.map(({ arrow }) => arrow) ?? [])]);
  return {
    row,
    callers: callersOf(rows, index),
    track,
    launch,
    launched,
    sent: sent.arrows.filter((arrow) => !launches.has(arrow)),
    received: received.arrows.filter((arrow) => !launches.has(arrow)),
    isCut: [sent, received].some(({ isCut }) => isCut),
  };
}

/** Each leads to its call, but for `current`. */
function Calls({ calls, current }: { calls: readonly SlotsRow[]; current?: SlotsRow }): JSX.Element {
  const workspace = useWorkspace();
  return (
    <ol class="path">
      {calls.map((call) => (
        <li>
          <button
            class="link"
            title={call.function}
            disabled={call === current}
            onClick={() => revealSlot(workspace, slotOf(call))}
          >
            {briefName(call.function)}
          </button>
          <span class="note">{formatDuration(call.end_ns - call.begin_ns)}</span>
        </li>
      ))}
    </ol>
  );
}

function LaunchSection({ work, launch: { stack } }: { work: SlotsRow; launch: Launch }): JSX.Element {
  const delay = work.begin_ns - (stack[0]?.end_ns ?? 0n);
  return (
    <Section title="Launched by">
      <Calls calls={stack} />
      <p class="note">
        {delay > 0n
          ? `It began ${formatDuration(delay)} after its launch returned.`
          : 'It began before its launch returned.'}
      </p>
    </Section>
  );
}

function LaunchedSection({ pieces, count, time, others }: Launched): JSX.Element {
  return (
    <Section title="Launched on the GPU">
      <p class="note">
        {counted(count, 'kernel or copy', 'kernels and copies')}, {formatDuration(time)}
        {others.count > 0 &&
          `. Other threads launched ${formatCount(others.count)} meanwhile, ${formatDuration(others.time)}`}
        {pieces.length < count && `. Its first ${pieces.length}:`}
      </p>
      <Calls calls={pieces.map(({ work }) => work)} />
    </Section>
  );
}

function SlotSections({ details }: { details: Awaited<ReturnType<typeof loadSlot>> }): JSX.Element {
  const workspace = useWorkspace();
  if (!details) return <p class="empty">This trace has no such call.</p>;
  const { row, callers, track, launch, launched, sent, received, isCut } = details;
  const { from, to } = spanOf(row);
  const attributes = attributeFacts(row.attributes);
  const link = (arrow: Arrow, end: End, way: string): JSX.Element => (
    <li>
      <EndLink arrow={arrow} end={end} label={`${arrowTitle(arrow)} ${way}`} />
    </li>
  );
  return (
    <div class="columns">
      <Section title={row.function}>
        <Facts facts={[...slotFacts(row), ...(track ? trackFacts(track) : [])]} />
        <div class="group">
          <ZoomButton span={spanOf(row)} />
          <button onClick={() => workspace.view.update({ range: notEmpty(from, to), panel: 'profile' })}>
            Profile its time
          </button>
          <button onClick={() => toggleHighlight(workspace, row.function)}>Highlight all</button>
        </div>
      </Section>
      {launch && <LaunchSection work={row} launch={launch} />}
      {launched && <LaunchedSection {...launched} />}
      {(!launch || callers.length > 0) && (
        <Section title="Call path">
          <Calls calls={[...callers, row]} current={row} />
        </Section>
      )}
      {attributes.length > 0 && (
        <Section title="Attributes">
          <Facts facts={attributes} />
        </Section>
      )}
      {sent.length + received.length > 0 && (
        <Section title={isCut ? 'First messages and flows' : 'Messages and flows'}>
          <ul>
            {sent.map((arrow) => link(arrow, arrow.receive, 'to'))}
            {received.map((arrow) => link(arrow, arrow.send, 'from'))}
          </ul>
        </Section>
      )}
    </div>
  );
}

function SlotDetails({ slot }: { slot: Slot }): JSX.Element {
  const { trace } = useWorkspace();
  const answer = useAnswer(slot, ({ signal }) => loadSlot(trace, slot, signal));
  return <AnswerView answer={answer}>{(details) => <SlotSections details={details} />}</AnswerView>;
}

function Details(): JSX.Element {
  const picked = useView('picked');
  if (!picked)
    return <p class="empty">Click a call, a message, a marker or a gap of a GPU on the timeline.</p>;
  if (picked.kind === 'slot') return <SlotDetails slot={picked} />;
  if (picked.kind === 'gap') return <GapDetails gap={picked} />;
  if (picked.kind === 'arrow') return <ArrowDetails arrow={picked} />;
  if (picked.kind === 'sought') return <p class="empty">Looking for the {picked.what}…</p>;
  return <EventDetails event={picked} />;
}

export const detailsPanel: Panel = {
  id: 'details',
  title: 'Details',
  isAvailable: (trace) => hasTracks(trace) || trace.info.markers > 0n,
  Content: Details,
};
