import type { ComponentChildren, JSX } from 'preact';
import { ArrowKind } from 'proto/queries_pb';
import { formatDuration } from '../base/format';
import { contains, instant, keyOf, notEmpty, type Span } from '../base/time';
import { type Arrow, arrowFacts, arrowOf, arrowTitle, type End, endName } from '../data/arrows';
import { attributeFacts, slotFacts, trackFacts } from '../data/facts';
import { onlyTracks, windowOf } from '../data/scope';
import { type Slot, slotOf, slotsAt } from '../data/slots';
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

/** Picks the call at one end of an arrow. A receive often ends at the very instant of its message. */
async function goToEnd(workspace: Workspace, arrow: Arrow, { track, time }: End): Promise<void> {
  if (track === undefined) return;
  const isArrival = !arrow.isFlow && time === arrow.receive.time && track === arrow.receive.track;
  const row = (await slotsAt(workspace.trace.connection, track, isArrival ? time - 1n : time)).at(-1);
  revealSpan(workspace, instant(time));
  if (row) pick(workspace, { kind: 'slot', ...slotOf(row) });
  revealTrack(workspace, track);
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

async function loadSlot({ connection, tracks }: Trace, slot: Slot, signal?: AbortSignal) {
  const closed = { from: slot.span.from, to: slot.span.to + 1n };
  const window = windowOf({ from: closed.from - 1n, to: closed.to });
  const value = {
    window,
    selection: onlyTracks([slot.track]),
    kinds: [ArrowKind.MESSAGE, ArrowKind.FLOW],
    limit: MOST_ARROWS,
  };
  const [rows, messages, track] = await Promise.all([
    slotsAt(connection, slot.track, slot.span.from, signal),
    connection.table({ case: 'messages', value }, { signal }),
    tracks.load(slot.track),
  ]);
  const index = rows.findIndex(
    (row) => row.number('depth') === slot.depth && keyOf(row.span()) === keyOf(slot.span),
  );
  const callers = new Map(rows.slice(0, Math.max(index, 0)).map((row) => [row.number('depth'), row]));
  const isHere = (end: End): boolean => end.track === slot.track && contains(closed, instant(end.time));
  return {
    row: rows[index],
    callers: [...callers.values()].filter((row) => row.number('depth') < slot.depth),
    track,
    sent: messages.rows.map(arrowOf).filter(({ send }) => isHere(send)),
    received: messages.rows.map(arrowOf).filter(({ receive }) => isHere(receive)),
    isCut: messages.rows.length >= MOST_ARROWS,
  };
}

function SlotSections({ details }: { details: Awaited<ReturnType<typeof loadSlot>> }): JSX.Element {
  const workspace = useWorkspace();
  const { row, callers, track, sent, received, isCut } = details;
  if (!row) return <p class="empty">This trace has no such call.</p>;
  const { from, to } = row.span();
  const attributes = attributeFacts(row);
  const link = (arrow: Arrow, end: End, way: string): JSX.Element => (
    <li>
      <EndLink arrow={arrow} end={end} label={`${arrowTitle(arrow)} ${way}`} />
    </li>
  );
  return (
    <div class="columns">
      <Section title={row.text('function')}>
        <Facts facts={[...slotFacts(row), ...(track ? trackFacts(track) : [])]} />
        <div class="group">
          <ZoomButton span={row.span()} />
          <button onClick={() => workspace.view.update({ range: notEmpty(from, to), panel: 'profile' })}>
            Profile its time
          </button>
          <button onClick={() => toggleHighlight(workspace, row.text('function'))}>Highlight all</button>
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
                {call.text('function')}
              </button>
              <span class="note">{formatDuration(call.span().to - call.span().from)}</span>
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
