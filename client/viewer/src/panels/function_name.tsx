import type { JSX } from 'preact';
import { cssColor } from '../base/color';
import { briefName } from '../base/format';
import { exactly } from '../data/scope';
import type { Row } from '../net/table';
import { toggleHighlight } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import type { DataTableProps } from '../ui/data_table';
import { useObserved, useView, useWorkspace } from '../ui/hooks';

/** The colour of a row's function, once the timeline has met it. */
export function functionColorOf({ trace, palette }: Workspace, row: Row | undefined): string | undefined {
  const func = trace.contexts.function(row?.optional('function_id') ?? -1);
  return func && cssColor(palette.functionColor(func));
}

export function FunctionName({ row }: { row: Row }): JSX.Element {
  const workspace = useWorkspace();
  useObserved(workspace.shownFunctions);
  return (
    <>
      <span class="swatch" style={{ background: functionColorOf(workspace, row) }} />
      {row.get('function') === null ? (
        <span class="note">outside all calls</span>
      ) : (
        briefName(row.text('function'))
      )}
    </>
  );
}

/** For a table in which a click makes the row's function stand out on the timeline. */
export function useHighlighting(): Pick<DataTableProps, 'isCurrent' | 'onClick'> {
  const workspace = useWorkspace();
  const search = useView('search');
  return {
    isCurrent: (row) => search === exactly(row.text('function')),
    onClick(row) {
      if (row.get('function') !== null) toggleHighlight(workspace, row.text('function'));
    },
  };
}
