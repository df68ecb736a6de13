import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted, formatShare } from '../base/format';
import type { Report } from '../data/report';
import type { Row } from '../net/table';
import { shellWord } from '../state/command';
import { useReport } from '../ui/answer';
import { AnswerView, Choice } from '../ui/controls';
import { Copyable } from '../ui/copy';
import { PanelBar } from '../ui/panel_bar';
import { Plot } from '../ui/plot';
import { useScope } from '../ui/scope';
import { fitPainter } from './fit_plot';
import type { Panel } from './panel';

const OPERATIONS: Partial<Record<string, string>> = {
  'smpi/os': 'Send',
  'smpi/ois': 'Non-blocking send',
  'smpi/or': 'Receive',
};
const GROUPINGS = { all: 'All nodes', host: 'By node' };

/** An option for `smpirun`, or for one host an element of the platform file. */
function settingOf(fit: Row): string {
  const [option, value] = [fit.text('option'), fit.text('value')];
  return fit.get('host') === null
    ? shellWord(`--cfg=${option}:${value}`)
    : `<prop id="${option}" value="${value}"/>`;
}

function qualityOf(fit: Row): string {
  const evidence = `${counted(fit.bigint('calls'), 'call')} of ${counted(fit.bigint('sizes'), 'size')}`;
  if (fit.get('value') === null) return evidence;
  const error = (column: string): string => formatShare(fit.number(column));
  return `error ${error('median_error')}, at most ${error('max_error')}; ${evidence}`;
}

function Overhead({ report, fit }: { report: Report; fit: Row }): JSX.Element {
  const rowsOf = (name: string): Row[] =>
    report.table(name).rows.filter((row) => ['host', 'option'].every((key) => row.get(key) === fit.get(key)));
  const paint = useMemo(() => fitPainter(rowsOf('points'), rowsOf('pieces')), [fit]);
  return (
    <section class="column overhead">
      <h2>
        {OPERATIONS[fit.text('option')]} ({fit.text('option')}){' '}
        {fit.bigint('calls') > 0n && (
          <span class="note" title={qualityOf(fit)}>
            {qualityOf(fit)}
          </span>
        )}
      </h2>
      {fit.get('value') !== null && <Copyable text={settingOf(fit)} />}
      {fit.get('note') !== null && <p class="remark">{fit.text('note')}</p>}
      {fit.bigint('calls') > 0n && <Plot label={`Time by size for ${fit.text('option')}`} paint={paint} />}
    </section>
  );
}

function Fit(): JSX.Element {
  const scope = useScope();
  const [grouping, setGrouping] = useState<keyof typeof GROUPINGS>('all');
  const [wantedHost, setHost] = useState('');
  const byHost = grouping === 'host';
  const value = { window: scope.window, selection: scope.selection, byHost, points: true };
  const answer = useReport({ case: 'fit', value });
  const fits = answer.value?.table('fits');
  const hosts = [...new Set(fits?.rows.map((fit) => fit.text('host')))];
  const host = hosts.includes(wantedHost) ? wantedHost : hosts[0];
  const shown = fits?.rows.filter((fit) => fit.text('host') === host) ?? [];
  return (
    <div class="column">
      <PanelBar
        scope={scope}
        table={answer.whole('fits')}
        command="fit"
        options={byHost ? ['--by=host'] : []}
      >
        <Choice label="Fit" options={GROUPINGS} value={grouping} onChange={setGrouping} />
        {byHost && (
          <select
            aria-label="Node"
            value={host}
            onChange={({ currentTarget }) => setHost(currentTarget.value)}
          >
            {hosts.map((name) => (
              <option value={name}>{name}</option>
            ))}
          </select>
        )}
      </PanelBar>
      <AnswerView answer={answer}>
        {(report) => (
          <div class="columns ruled">
            {shown.length === 0 && <p class="empty">Nothing is sent or received in this time.</p>}
            {shown.map((fit) => (
              <Overhead key={fit.text('option')} report={report} fit={fit} />
            ))}
          </div>
        )}
      </AnswerView>
    </div>
  );
}

export const fitPanel: Panel = {
  id: 'fit',
  title: 'SimGrid fit',
  isAvailable: ({ info }) => info.messages > 0n,
  isInMenu: () => true,
  Content: Fit,
};
