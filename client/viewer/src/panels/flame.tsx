// Flame graphs of the selection. Unlike the timeline's flame charts, they add up the calls of each path.
import * as tables from 'generated/tables';
import type { ProfileTreeRow } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { ProfileRequest_Grouping } from 'proto/queries_pb';
import { mixed, parseColor, type Rgb } from '../base/color';
import { briefName, type Fact, formatCount, formatDuration, formatShare, signed } from '../base/format';
import { exactly } from '../data/scope';
import type { Trace } from '../data/trace';
import type { AskOptions } from '../net/connection';
import type { Table } from '../net/table';
import { readIndex } from '../state/address_parts';
import { toggleHighlight } from '../state/navigation';
import type { Theme } from '../state/theme';
import { useAnswer, wholeTable } from '../ui/answer';
import { AnswerView, Choice } from '../ui/controls';
import { useObserved, useView, useWorkspace } from '../ui/hooks';
import { optionIf, PanelBar, UnderField } from '../ui/panel_bar';
import { useScope } from '../ui/scope';
import { useChoice, useSetting } from '../ui/settings';
import { BaseNote, loadBase, type ProfileAsked, profileRequest, type Sides, useComparison } from './base_run';
import { NOTABLE_SHARE } from './change';
import { FlameTree, type Frame } from './flame_tree';
import { type FlameLook, FlameView } from './flame_view';
import { hasTracks, type Panel } from './panel';

/** With their columns, they stay below the limit of a table. */
const MOST_PATHS = 100_000n;
/** A change by this share of the base's time has the full colour. */
const FULL_CHANGE = 0.5;
const FORMS = { down: 'Top down', up: 'Bottom up', around: 'Callers and callees' };
const COLORS = { change: 'Change', function: 'Function' };

interface Graph {
  readonly table: Table<ProfileTreeRow>;
  readonly tree: FlameTree;
  readonly total: bigint;
  /** A base that is cut short would show changes that are none. */
  readonly base: 'compared' | 'cut' | 'lacking' | undefined;
}

async function loadGraph(
  trace: Trace,
  asked: ProfileAsked,
  sides: Sides | undefined,
  options: AskOptions,
): Promise<Graph> {
  const { connection } = trace;
  const [table, base] = await Promise.all([
    connection.table(tables.profileTree, { case: 'profile', value: asked }, options),
    sides && loadBase(connection, tables.profileTree, asked, sides, options),
  ]);
  const isCompared = base && !base.table.isCut && !table.isCut;
  const tree = new FlameTree(table.rows, isCompared ? base.table.rows : [], base?.scaled);
  const total = tree.topDown().time;
  // Where there are only annotations, they are all that there is to show.
  if (total === 0n && asked.annotationsApart)
    return loadGraph(trace, { ...asked, annotationsApart: false }, sides, options);
  // This makes the colours of the functions known.
  const contexts = new Map(table.rows.map((row) => [row.function_id, row.context]));
  await trace.contexts.resolve(
    [...contexts.values()].sort((a, b) => a - b),
    options.signal,
  );
  return { table, tree, total, base: sides && (isCompared ? 'compared' : base ? 'cut' : 'lacking') };
}

function changeColor({ time, before }: Frame, theme: Theme): Rgb {
  const change = before === 0n ? Infinity : Number(time - before) / Number(before);
  const strength =
    Math.abs(change) < NOTABLE_SHARE ? 0 : 0.2 + 0.8 * Math.min(Math.abs(change) / FULL_CHANGE, 1);
  return mixed(parseColor(theme.line), parseColor(change > 0 ? theme.error : theme.accent), strength);
}

function changeFacts({ time, before }: Frame): Fact[] {
  const share = before === 0n ? 'new' : signed(Number(time - before) / Number(before), formatShare);
  return [
    ['In the base', formatDuration(before)],
    ['Change', `${signed(time - before, formatDuration)} (${share})`],
  ];
}

function useLook(graph: Graph, byChange: boolean): FlameLook {
  const workspace = useWorkspace();
  const theme = useObserved(workspace.app.theme);
  const matches = useObserved(workspace.search.matches)?.functions;
  const preferences = useObserved(workspace.app.preferences);
  return useMemo(() => {
    const ownColor = (frame: Frame): Rgb => {
      if (byChange) return changeColor(frame, theme);
      const func = frame.name ? workspace.trace.contexts.function(frame.functionId ?? -1) : undefined;
      return func ? workspace.palette.functionColor(func) : parseColor(theme.line);
    };
    const standsOut = (frame: Frame): boolean =>
      !matches || (frame.name !== '' && matches.has(frame.functionId ?? -1));
    return {
      colorOf: (frame) => mixed(parseColor(theme.surface), ownColor(frame), standsOut(frame) ? 1 : 0.35),
      tipOf: (frame) => ({
        title: frame.name || `All tracks together: ${formatDuration(frame.time)}`,
        facts: [
          [
            'Time',
            `${formatDuration(frame.time)} (${formatShare(Number(frame.time) / Number(graph.total))} of all)`,
          ],
          ...(graph.base === 'compared' ? changeFacts(frame) : []),
        ],
      }),
    };
  }, [workspace, graph, byChange, theme, matches, preferences]);
}

function HighlightButton({ name }: { name: string }): JSX.Element {
  const workspace = useWorkspace();
  return (
    <button class="link" onClick={() => toggleHighlight(workspace, name)}>
      {useView('search') === exactly(name) ? 'End the highlight' : 'Highlight on the timeline'}
    </button>
  );
}

interface FormProps {
  readonly tree: FlameTree;
  readonly look: FlameLook;
}

/** A click zooms to a frame. The setting holds the numbers of the functions on the way there. */
function Zoomable({ tree, look, form }: FormProps & { form: 'down' | 'up' }): JSX.Element {
  const [zoom, setZoom] = useSetting(form);
  const [, setFunction] = useSetting('function');
  const [, setForm] = useChoice('form', FORMS);
  const root = useMemo(() => (form === 'down' ? tree.topDown() : tree.bottomUp()), [tree, form]);
  const way: Frame[] = [];
  for (const id of zoom.split('.').map(readIndex)) {
    const child = (way.at(-1) ?? root).children.find((frame) => frame.functionId === id);
    if (!child) break;
    way.push(child);
  }
  const top = way.at(-1);
  const zoomTo = (frames: readonly Frame[]): void =>
    setZoom(frames.map((frame) => frame.functionId).join('.'));
  const showAround = (): void => {
    setFunction(top?.name ?? '');
    setForm('around');
  };
  const hint =
    form === 'down'
      ? 'Below each function are those that it calls.'
      : 'Functions are as wide as their self time, and below each are its callers.';
  return (
    <>
      <div class="bar flame-bar">
        {top ? (
          <>
            <button class="link" onClick={() => zoomTo([])}>
              Whole graph
            </button>
            <span class="note one-line">{way.map(({ name }) => `› ${briefName(name)} `)}</span>
            <button class="link end" onClick={showAround}>
              Its callers and callees
            </button>
            <HighlightButton name={top.name} />
          </>
        ) : (
          <span class="note one-line">{hint} Click one to zoom to it.</span>
        )}
      </div>
      <FlameView
        label={FORMS[form]}
        top={top ?? root}
        {...look}
        onClick={(path) => zoomTo(path.length > 0 ? [...way, ...path] : way.slice(0, -1))}
      />
    </>
  );
}

/** Of the function that was clicked here, or else the highlighted one, or else the one with most self time. */
function Around({ tree, look }: FormProps): JSX.Element {
  const [chosen, setChosen] = useSetting('function');
  const search = useView('search');
  const name = useMemo(() => {
    const highlighted = search.startsWith('=') ? search.slice(1) : '';
    return chosen || highlighted || (tree.bottomUp().children[0]?.name ?? '');
  }, [tree, chosen, search]);
  const sides = useMemo(() => tree.around(name), [tree, name]);
  if (sides.callers.time === 0n)
    return (
      <p class="empty">
        {briefName(name)} takes no time here.{' '}
        {chosen && (
          <button class="link" onClick={() => setChosen('')}>
            Show another function
          </button>
        )}
      </p>
    );
  const side = (label: string, top: Frame, extra?: JSX.Element): JSX.Element => (
    <div class="column">
      <div class="bar flame-bar">
        <h2>{label}</h2>
        {extra}
      </div>
      <FlameView label={label} top={top} {...look} onClick={(path) => setChosen(path.at(-1)?.name ?? name)} />
    </div>
  );
  return (
    <div class="columns">
      {side(
        'Callers',
        sides.callers,
        <span class="note one-line">
          {formatDuration(sides.callers.time)} in all. Click a function to see its own.
        </span>,
      )}
      {side(
        'Callees',
        sides.callees,
        <span class="end">
          <HighlightButton name={name} />
        </span>,
      )}
    </div>
  );
}

function Graphs(props: { graph: Graph; form: keyof typeof FORMS; byChange: boolean }): JSX.Element {
  const { graph, form } = props;
  const look = useLook(graph, props.byChange && graph.base === 'compared');
  if (graph.total === 0n) return <p class="empty">Nothing ran in this time.</p>;
  return (
    <>
      {(graph.table.isCut === true || graph.base === 'cut') && (
        <p class="bar wraps error">
          {graph.table.isCut ? 'This graph is incomplete: there are' : 'Nothing is compared: the base has'}{' '}
          more than {formatCount(MOST_PATHS)} call paths. Select less time or fewer tracks.
        </p>
      )}
      {form === 'around' ? (
        <Around tree={graph.tree} look={look} />
      ) : (
        <Zoomable tree={graph.tree} look={look} form={form} />
      )}
    </>
  );
}

function Flame(): JSX.Element {
  const { trace } = useWorkspace();
  const scope = useScope();
  const under = useView('under');
  const [form, setForm] = useChoice('form', FORMS);
  const [color, setColor] = useChoice('color', COLORS);
  const sides = useComparison(scope);
  const asked = profileRequest(scope, ProfileRequest_Grouping.TREE, under);
  const answer = useAnswer([asked, sides], (options) =>
    loadGraph(trace, { ...asked, limit: MOST_PATHS }, sides, options),
  );
  const table = wholeTable(answer, answer.value?.table, () =>
    trace.connection.table(tables.profileTree, { case: 'profile', value: asked }),
  );
  return (
    <div class="column">
      <PanelBar
        scope={scope}
        table={table}
        command="profile"
        options={['--tree', ...optionIf('under', under)]}
      >
        <Choice label="Form" options={FORMS} value={form} onChange={setForm} />
        {sides && <Choice label="Colour frames by" options={COLORS} value={color} onChange={setColor} />}
        <UnderField />
      </PanelBar>
      {sides && color === 'change' && <BaseNote isLacking={answer.value?.base === 'lacking'} />}
      <AnswerView answer={answer}>
        {(graph) => <Graphs graph={graph} form={form} byChange={color === 'change'} />}
      </AnswerView>
    </div>
  );
}

export const flamePanel: Panel = {
  id: 'flame',
  title: 'Flame graph',
  isAvailable: hasTracks,
  Content: Flame,
};
