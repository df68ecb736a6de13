import type { ComponentChildren, JSX } from 'preact';
import { formatDuration } from '../base/format';
import type { WholeTable } from './answer';
import { ScopeNote } from './controls';
import { CopyCommand, CopyCsv } from './copy';
import type { Excursion } from './excursion';
import { useView, useWorkspace } from './hooks';
import { TextField } from './text_field';

/** A command's option, unless its value is empty. */
export const optionIf = (name: string, value: string): string[] => (value ? [`--${name}=${value}`] : []);

/** Restricts the panels that have it to the time during which a matching function runs. */
export function UnderField(): JSX.Element {
  const { view } = useWorkspace();
  return (
    <label class="group" title="Count only the time while such a function runs: text, =whole name or /regex/">
      <span class="note">Under</span>
      <TextField
        id="under"
        label="Under function"
        placeholder="any function"
        value={useView('under')}
        onChange={(under) => view.update({ under })}
      />
    </label>
  );
}

/** The top of a panel: its controls, what it is about, and the ways to copy its answer. */
export function PanelBar(
  props: Pick<Excursion, 'scope' | 'held'> & {
    table: WholeTable;
    command: string;
    options?: readonly string[];
    children?: ComponentChildren;
  },
): JSX.Element {
  const { scope, held } = props;
  return (
    <div class="bar wraps">
      {props.children}
      {held && scope.span ? (
        <span class="note">Before the jump: {formatDuration(scope.span.to - scope.span.from)}</span>
      ) : (
        <ScopeNote scope={scope} />
      )}
      {held && (
        <>
          <button class="link" onClick={held.goBack}>
            Zoom back
          </button>
          <button class="link" onClick={held.follow}>
            Use the selection
          </button>
        </>
      )}
      <div class="group end">
        <CopyCsv table={props.table} />
        <CopyCommand command={props.command} scope={scope} options={props.options} />
      </div>
    </div>
  );
}
