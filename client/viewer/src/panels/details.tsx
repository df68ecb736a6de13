import * as tables from 'generated/tables';
import type { SlotsRow } from 'generated/tables';
import type { ComponentChildren, JSX } from 'preact';
import { ArrowKind } from 'proto/queries_pb';
import { formatDuration } from '../base/format';
import { instant, keyOf, notEmpty, type Span, spanOf } from '../base/time';
import { type Arrow, arrowFacts, arrowOf, arrowTitle, type End, endName } from '../data/arrows';
import { attributeFacts, slotFacts, trackFacts } from '../data/facts';
import { windowOf } from '../data/scope';
import { type Slot, slotOf, slotsIn } from '../data/slots';
import type { Trace } from '../data/trace';
import { fitSpan, pick, revealSlot, revealSpan, revealTrack, toggleHighlight } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import { useAnswer } from '../ui/answer';
import { AnswerView, Facts } from '../ui/controls';
import { useSelected, useView, useWorkspace } from '../ui/hooks';
import { hasTracks, type Panel } from './panel';

const MOST_ARROWS = 50n;

function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="column scrolls">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function ZoomButton({ span }: { span: Span }): JSX.Element {
  const workspace = useWorkspace();
  return <button onClick={() => fitSpan(workspace, span)}>Zoom to it</button>;
}

/** Also holds what ends as `span` begins, or begins as it ends. */
const touching = ({ from, to }: Span): Span => ({ from: from - 1n, to: to + 1n });

/** The arrows that start, or end, in a call. */
async function arrowsOf(
  { connection }: Trace,
  call: SlotsRow,
  side: 'sentIn' | 'receivedIn',
  { span, limit, signal }: { span: Span; limit?: bigint; signal?: AbortSignal },
) {
  const [track, { from, to }] = [call.track, spanOf(call)];
  const value = {
    window: windowOf(touching(span)),
    kinds: [ArrowKind.MESSAGE, ArrowKind.FLOW],
    [side]: { track, context: call.context, beginNs: from, endNs: to },
    limit,
  };
  const { rows, isCut } = await connection.table(tables.messages, { case: 'messages', value }, { signal });
  return { arrows: rows.map(arrowOf), isCut };
}

const identityOf = ({ send, receive }: Arrow): string =>
  [send.track, send.time, receive.track, receive.time].join();

/** Picks the innermost call that has one end of an arrow. */
async function goToEnd(workspace: Workspace, arrow: Arrow, end: End): Promise<void> {
  const { trace } = workspace;
  if (end.track === undefined) return;
  const span = { from: end.time, to: end.time };
  const calls = await slotsIn(trace.connection, end.track, touching(span));
  revealSpan(workspace, instant(end.time));
  for (const call of [...calls].reverse()) {
    const { arrows } = await arrowsOf(trace, call, end === arrow.send ? 'sentIn' : 'receivedIn', { span });
    if (!arrows.map(identityOf).includes(identityOf(arrow))) continue;
    pick(workspace, { kind: 'slot', ...slotOf(call) });
    break;
  }
  revealTrack(workspace, end.track);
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
  const callers = new Map(rows.slice(0, index).map((call) => [call.depth, call]));
  return {
    row,
    callers: [...callers.values()].filter((call) => call.depth < depth),
    track,
    sent: sent.arrows,
    received: received.arrows,
    isCut: [sent, received].some(({ isCut }) => isCut),
  };
}

function SlotSections({ details }: { details: Awaited<ReturnType<typeof loadSlot>> }): JSX.Element {
  const workspace = useWorkspace();
  if (!details) return <p class="empty">This trace has no such call.</p>;
  const { row, callers, track, sent, received, isCut } = details;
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
      <Section title="Call path">
        <ol class="path">
          {[...callers, row].map((call) => (
            <li>
              <button
                class="link"
                disabled={call === row}
                onClick={() => revealSlot(workspace, slotOf(call))}
              >
                {call.function}
              </button>
              <span class="note">{formatDuration(call.end_ns - call.begin_ns)}</span>
            </li>
          ))}
        </ol>
      </Section>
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
  if (!picked) return <p class="empty">Click a call, a message or a marker on the timeline.</p>;
  if (picked.kind === 'slot') return <SlotDetails slot={picked} />;
  if (picked.kind === 'arrow') return <ArrowDetails arrow={picked} />;
  return (
    <Section title={picked.title}>
      <Facts facts={picked.facts} />
      <div class="group">
        <ZoomButton span={picked.span} />
      </div>
    </Section>
  );
}

export const detailsPanel: Panel = {
  id: 'details',
  title: 'Details',
  isAvailable: (trace) => hasTracks(trace) || trace.info.markers > 0n,
  Content: Details,
};
