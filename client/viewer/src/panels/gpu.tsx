import * as tables from 'generated/tables';
import type { JSX } from 'preact';
import { patternOf } from '../data/scope';
import type { AskOptions } from '../net/connection';
import { only, uncut } from '../net/table';
import { useAnswer, useTable, wholeTable } from '../ui/answer';
import { AnswerView, Choice } from '../ui/controls';
import { useExcursion } from '../ui/excursion';
import { useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import { useChoice, useSetting } from '../ui/settings';
import { TextField } from '../ui/text_field';
import { Devices, type DeviceTables } from './gpu_devices';
import { type OperatorRow, Operators } from './gpu_operators';
import type { Panel } from './panel';

const FORMS = { devices: 'Devices', iterations: 'By iteration', operators: 'Operators', tree: 'Launch tree' };
const MOST_CAUSES = { ofDevice: 50n, ofIteration: 8n };
const MOST_OPERATORS = 20_000n;

function DeviceForm({ byIteration, choice }: { byIteration: boolean; choice: JSX.Element }): JSX.Element {
  const { connection } = useWorkspace().trace;
  const { scope, held, jump } = useExcursion();
  const limit = byIteration ? MOST_CAUSES.ofIteration : MOST_CAUSES.ofDevice;
  const value = { window: scope.window, selection: scope.selection, byIteration, limit };
  const load = async (options?: AskOptions): Promise<DeviceTables> => {
    const query = { case: 'gpu', value } as const;
    if (!byIteration) {
      const report = await connection.report(only(tables.gpu, 'devices', 'idle'), query, options);
      return { ...report, devices: uncut(report.devices) };
    }
    const spec = only(tables.gpu, 'devicesByIteration', 'idleByIteration');
    const report = await connection.report(spec, query, options);
    return { devices: uncut(report.devicesByIteration), idle: report.idleByIteration };
  };
  const answer = useAnswer(value, load);
  const table = wholeTable(answer, answer.value?.devices, async () => (await load()).devices);
  return (
    <div class="column">
      <PanelBar
        scope={scope}
        held={held}
        table={table}
        command="gpu"
        options={byIteration ? ['--by=iteration'] : []}
      >
        {choice}
      </PanelBar>
      <AnswerView answer={answer}>{(report) => <Devices {...report} jump={jump} />}</AnswerView>
    </div>
  );
}

function OperatorForm({ tree, choice }: { tree: boolean; choice: JSX.Element }): JSX.Element {
  const { scope, held } = useExcursion();
  const under = useView('under');
  const [splitBy, setSplitBy] = useSetting('split');
  const { window, selection } = scope;
  const value = { window, selection, tree, splitBy, under: patternOf(under), limit: MOST_OPERATORS };
  const answer = useTable<OperatorRow>(tree ? tables.launchedTree : tables.launched, {
    case: 'launchedProfile',
    value,
  });
  const options = [
    '--launched',
    ...(tree ? ['--tree'] : []),
    ...optionIf('under', under),
    ...optionIf('split-by', splitBy),
  ];
  return (
    <div class="column">
      <PanelBar scope={scope} held={held} table={answer.whole} command="profile" options={options}>
        {choice}
        <UnderField />
        <label class="group" title="A row for each value of this attribute, such as Input Dims">
          <span class="note">Split by</span>
          <TextField
            id="split"
            label="Split by attribute"
            placeholder="attribute"
            value={splitBy}
            onChange={setSplitBy}
          />
        </label>
      </PanelBar>
      <AnswerView answer={answer}>{(table) => <Operators table={table} />}</AnswerView>
    </div>
  );
}

function Gpu(): JSX.Element {
  const [form, setForm] = useChoice('form', FORMS);
  const choice = <Choice label="Form" options={FORMS} value={form} onChange={setForm} />;
  if (form === 'operators' || form === 'tree') return <OperatorForm tree={form === 'tree'} choice={choice} />;
  return <DeviceForm byIteration={form === 'iterations'} choice={choice} />;
}

/** While only some tracks are known, and none of them is a GPU's, the panel waits in the menu. */
export const gpuPanel: Panel = {
  id: 'gpu',
  title: 'GPU',
  isAvailable: ({ tracks, info }) => tracks.hasSeenGpu || tracks.known < info.tracks,
  isInMenu: ({ tracks }) => !tracks.hasSeenGpu,
  Content: Gpu,
};
