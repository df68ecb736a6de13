import * as tables from 'generated/tables';
import type { FitFitsRow, FitReport } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { counted, formatShare } from '../base/format';
import { shellWord } from '../state/command';
import { useReport } from '../ui/answer';
import { AnswerView, Choice } from '../ui/controls';
import { Copyable } from '../ui/copy';
import { PanelBar } from '../ui/panel_bar';
import { Plot } from '../ui/plot';
import { useScope } from '../ui/scope';
import { useChoice, useSetting } from '../ui/settings';
import { fitPainter } from './fit_plot';
import type { Panel } from './panel';

const OPERATIONS: Partial<Record<string, string>> = {
  'smpi/os': 'Send',
  'smpi/ois': 'Non-blocking send',
  'smpi/or': 'Receive',
};
const GROUPINGS = { all: 'All nodes', host: 'By node' };

/** An option for `smpirun`, or for one host an element of the platform file. */
function settingOf({ host, option }: FitFitsRow, value: string): string {
  return host === undefined
    ? shellWord(`--cfg=${option}:${value}`)
    : `<prop id="${option}" value="${value}"/>`;
}

function qualityOf(fit: FitFitsRow): string {
  const evidence = `${counted(fit.calls, 'call')} of ${counted(fit.sizes, 'size')}`;
  if (fit.median_error === undefined || fit.max_error === undefined) return evidence;
  return `error ${formatShare(fit.median_error)}, at most ${formatShare(fit.max_error)}; ${evidence}`;
}

function Overhead({ report, fit }: { report: FitReport; fit: FitFitsRow }): JSX.Element {
  const isOwn = ({ host, option }: Pick<FitFitsRow, 'host' | 'option'>): boolean =>
    host === fit.host && option === fit.option;
  const paint = useMemo(
    () => fitPainter(report.points.rows.filter(isOwn), report.pieces.rows.filter(isOwn)),
    [fit],
  );
  return (
    <section class="column overhead">
      <h2>
        {OPERATIONS[fit.option]} ({fit.option}){' '}
        {fit.calls > 0 && (
          <span class="note" title={qualityOf(fit)}>
            {qualityOf(fit)}
          </span>
        )}
      </h2>
      {fit.value !== undefined && <Copyable text={settingOf(fit, fit.value)} />}
      {fit.note !== undefined && <p class="remark">{fit.note}</p>}
      {fit.calls > 0 && <Plot label={`Time by size for ${fit.option}`} paint={paint} />}
    </section>
  );
}

function Fit(): JSX.Element {
  const scope = useScope();
  const [grouping, setGrouping] = useChoice('by', GROUPINGS);
  const [wantedHost, setHost] = useSetting('node');
  const byHost = grouping === 'host';
  const value = { window: scope.window, selection: scope.selection, byHost, points: true };
  const answer = useReport(tables.fit, { case: 'fit', value });
  const fits = answer.value?.fits;
  const hosts = [...new Set(fits?.rows.map((fit) => fit.host ?? ''))];
  const host = hosts.includes(wantedHost) ? wantedHost : hosts[0];
  const shown = fits?.rows.filter((fit) => (fit.host ?? '') === host) ?? [];
  return (
    <div class="column">
      <PanelBar
        scope={scope}
        table={answer.whole((report) => report.fits)}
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
              <Overhead key={fit.option} report={report} fit={fit} />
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
