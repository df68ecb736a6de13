import * as tables from 'generated/tables';
import type { CountersRow } from 'generated/tables';
import type { JSX } from 'preact';
import { formatAmount } from '../base/format';
import { toggled } from '../base/lists';
import { levelUnitOf, shownCounters } from '../data/counters';
import { patternOf } from '../data/scope';
import { useTable } from '../ui/answer';
import { AnswerView } from '../ui/controls';
import { type Columns, DataTable } from '../ui/data_table';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar } from '../ui/panel_bar';
import { useScope } from '../ui/scope';
import { useSetting } from '../ui/settings';
import { TextField } from '../ui/text_field';
import type { Panel } from './panel';

const MOST_ROWS = 20_000n;

/** The unit is each row's own. */
const amount = (column: 'min' | 'mean' | 'max' | 'total', unitOf: (row: CountersRow) => string) => ({
  render: (row: CountersRow) => formatAmount(row[column] ?? NaN, unitOf(row)),
});

function Counters(): JSX.Element {
  const { trace, view } = useWorkspace();
  const scope = useScope();
  const [name, setName] = useSetting('name');
  const shown = shownCounters(trace.info, useView('counters'));
  const value = { window: scope.window, selection: scope.selection, name: patternOf(name), limit: MOST_ROWS };
  const answer = useTable(tables.counters, { case: 'counters', value });
  const isShown = (row: CountersRow): boolean => shown.includes(row.counter);
  const nameOf = (row: CountersRow) => [
    <input type="checkbox" checked={isShown(row)} tabIndex={-1} />,
    row.name,
  ];
  const columns: Columns<CountersRow> = {
    name: { render: nameOf },
    owner: { title: 'Of' },
    category: {},
    samples: {},
    min: amount('min', levelUnitOf),
    mean: amount('mean', levelUnitOf),
    max: amount('max', levelUnitOf),
    total: amount('total', (row) => row.total_unit ?? ''),
  };
  const toggle = (row: CountersRow): void => view.update({ counters: toggled(shown, row.counter) });
  return (
    <div class="column">
      <PanelBar scope={scope} table={answer.whole} command="counters" options={optionIf('name', name)}>
        <TextField
          id="counter-name"
          label="Filter counters"
          placeholder="Filter counters"
          value={name}
          onChange={setName}
        />
        <span class="note">Tick a counter to draw it on the timeline.</span>
      </PanelBar>
      <AnswerView answer={answer}>
        {(table) => <DataTable table={table} columns={columns} onClick={toggle} />}
      </AnswerView>
    </div>
  );
}

export const countersPanel: Panel = {
  id: 'counters',
  title: 'Counters',
  isAvailable: ({ info }) => info.counters > 0,
  Content: Counters,
};
