import type { JSX } from 'preact';
import { type Fact, counted, formatBytes, formatCount, formatExact } from '../base/format';
import type { Trace } from '../data/trace';
import { Facts } from '../ui/controls';
import { useWorkspace } from '../ui/hooks';
import type { Panel } from './panel';

const MOST_SOURCES = 5;

export function Warnings({
  warnings,
}: {
  warnings: readonly { kind: string; count: number | bigint; message: string }[];
}): JSX.Element {
  return (
    <ul class="warnings">
      {warnings.map(({ kind, count, message }) => (
        <li key={kind}>
          <strong>{kind}</strong> <span class="note">{counted(count, 'time')}</span>
          <p>{message}</p>
        </li>
      ))}
    </ul>
  );
}

function factsOf({ info, home }: Trace): Fact[] {
  // Without calls, the server gives only the time of what else there is.
  const { from, to } = info.tracks > 0 ? { from: info.beginNs, to: info.endNs } : home;
  const count = (value: number | bigint = 0): string => (value ? formatCount(value) : '');
  const more = info.sources.length > MOST_SOURCES ? ` and ${info.sources.length - MOST_SOURCES} more` : '';
  return [
    ['Source', info.sources.slice(0, MOST_SOURCES).join(', ') + more],
    ['Format', info.format],
    ['Time', `${formatExact(from)} to ${formatExact(to)}${info.clocksAligned ? ', clocks aligned' : ''}`],
    ['Tracks', `${formatCount(info.tracks)}, in ${counted(info.processes, 'process', 'processes')}`],
    ['Nodes', count(info.hosts)],
    ['Functions', `${formatCount(info.functions)}, up to ${formatCount(info.maxDepth)} deep`],
    info.slots === undefined ? ['Samples', count(info.steps)] : ['Calls', count(info.slots)],
    ['Messages', count(info.messages) && `${count(info.messages)}, ${formatBytes(info.messageBytes)}`],
    ['Arrive before they leave', count(info.backwardMessages)],
    ['Flows', count(info.flows)],
    ['Collectives', count(info.collectives)],
    ['Counters', count(info.counters)],
    ['Markers', count(info.markers)],
    ['Server ranks', count(info.serverRanks)],
  ];
}

function TraceInfo(): JSX.Element {
  const { trace } = useWorkspace();
  const { info } = trace;
  return (
    <div class="columns">
      <section class="column scrolls">
        <h2>{info.name}</h2>
        <Facts facts={factsOf(trace)} />
      </section>
      <section class="column scrolls">
        <h2>Warnings</h2>
        {info.warnings.length === 0 && <p class="note">Nothing was skipped, repaired or moved.</p>}
        <Warnings warnings={info.warnings} />
      </section>
    </div>
  );
}

export const tracePanel: Panel = { id: 'trace', title: 'Trace', isInMenu: () => true, Content: TraceInfo };
