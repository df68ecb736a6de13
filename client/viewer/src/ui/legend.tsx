import type { JSX } from 'preact';
import { cssColor, parseColor } from '../base/color';
import { briefName } from '../base/format';
import type { Func } from '../data/context';
import { exactly } from '../data/scope';
import { toggleHighlight } from '../state/navigation';
import { paintGrid } from '../timeline/paint/canvas';
import { CATEGORIES, heatColor } from '../timeline/palette';
import { Swatch } from './controls';
import { useObserved, useView, useWorkspace } from './hooks';
import { Plot, type PlotPainter } from './plot';

function FunctionEntry({ func, isCurrent }: { func: Func; isCurrent: boolean }): JSX.Element {
  const workspace = useWorkspace();
  const { preferences } = workspace.app;
  // Names that differ only in a line or a step, as those of OpenMP constructs do, keep it when they are cut short.
  const [stem, number] = briefName(func.name).split(/(?=[:#]\d{1,7}$)/);
  const recolor = (text: string): void => {
    const others = preferences.value.colors.filter(([name]) => name !== func.name);
    preferences.update({ colors: [...others, [func.name, parseColor(text)]] });
  };
  return (
    <li aria-current={isCurrent}>
      <input
        type="color"
        title="Change the colour"
        aria-label={`Colour of ${func.name}`}
        value={cssColor(workspace.palette.functionColor(func))}
        onInput={({ currentTarget }) => recolor(currentTarget.value)}
      />
      <button title={func.name} onClick={() => toggleHighlight(workspace, func.name)}>
        <span>{stem}</span>
        {number}
      </button>
    </li>
  );
}

function Functions(): JSX.Element {
  const { app, trace, shownFunctions } = useWorkspace();
  const { colors, fileColors } = useObserved(app.preferences);
  const search = useView('search');
  return (
    <>
      <h2>Functions on screen</h2>
      <ul class="functions">
        {useObserved(shownFunctions).map((func) => (
          <FunctionEntry key={func.id} func={func} isCurrent={search === exactly(func.name)} />
        ))}
      </ul>
      {trace.contexts.hasFileColors && (
        <label class="switch">
          <input
            type="checkbox"
            checked={fileColors}
            onChange={() => app.preferences.update({ fileColors: !fileColors })}
          />
          Use the file’s colours
        </label>
      )}
      {colors.length > 0 && (
        <button onClick={() => app.preferences.update({ colors: [] })}>Reset my colours</button>
      )}
    </>
  );
}

const paintHeatScale: PlotPainter = (canvas, box) => {
  paintGrid(canvas, box, { columns: 8, rows: 1 }, (column) => heatColor(column / 7));
  return undefined;
};

function WaitingScale(): JSX.Element {
  return (
    <>
      <h2>Share of time waiting</h2>
      <div class="scale">
        <Plot label="Colours from no waiting to all waiting" paint={paintHeatScale} />
        <span class="note">0 %</span>
        <span class="note">100 %</span>
      </div>
    </>
  );
}

export function Legend(): JSX.Element {
  const coloring = useView('coloring');
  return (
    <aside class="legend" aria-label="Legend">
      {coloring === 'function' && <Functions />}
      {coloring === 'waiting' && <WaitingScale />}
      <h2>Categories</h2>
      <ul>
        {Object.values(CATEGORIES).map(({ name, color }) => (
          <li key={name}>
            <Swatch color={color} />
            {name}
          </li>
        ))}
      </ul>
    </aside>
  );
}
