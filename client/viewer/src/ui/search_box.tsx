import type { JSX } from 'preact';
import { SearchRequest_Goal } from 'proto/queries_pb';
import { counted } from '../base/format';
import { goToMatch } from '../state/navigation';
import type { Matches } from '../state/search';
import { useObserved, useView, useWorkspace } from './hooks';
import { IconButton } from './icons';
import { TextField } from './text_field';

const { NEXT, PREVIOUS, LONGEST } = SearchRequest_Goal;

function summaryOf({ functions, calls, error }: Matches): string {
  if (!functions) return error ?? '';
  if (functions.size === 0) return 'No match';
  const names = counted(functions.size, 'function');
  return calls === undefined ? names : `${counted(calls, 'call')} of ${names}`;
}

export function SearchBox(): JSX.Element {
  const workspace = useWorkspace();
  const matches = useObserved(workspace.search.matches);
  const step = ({ shiftKey, ctrlKey, metaKey }: KeyboardEvent): void => {
    goToMatch(workspace, ctrlKey || metaKey ? LONGEST : shiftKey ? PREVIOUS : NEXT);
  };
  return (
    <div class="search" role="search">
      <TextField
        id="search"
        label="Search functions"
        placeholder="Search functions: text or /regex/"
        value={useView('search')}
        onChange={(search) => workspace.view.update({ search })}
        onEnter={step}
      />
      {matches && (
        <output class={matches.functions ? 'note' : 'error'} title={summaryOf(matches)}>
          {summaryOf(matches)}
        </output>
      )}
      {Boolean(matches?.functions?.size) && (
        <>
          <IconButton
            icon="up"
            label="Previous match (Shift+Enter)"
            onClick={() => goToMatch(workspace, PREVIOUS)}
          />
          <IconButton icon="down" label="Next match (Enter)" onClick={() => goToMatch(workspace, NEXT)} />
          <button
            title="Go to the longest match (L, or Ctrl+Enter)"
            onClick={() => goToMatch(workspace, LONGEST)}
          >
            Longest
          </button>
        </>
      )}
    </div>
  );
}
