import type { JSX } from 'preact';
import { cssColor } from '../base/color';
import { briefName } from '../base/format';
import { exactly } from '../data/scope';
import { toggleHighlight } from '../state/navigation';
import type { Workspace } from '../state/workspace';
import type { DataTableProps } from '../ui/data_table';
import { useObserved, useView, useWorkspace } from '../ui/hooks';

/** Undefined is the time outside all calls. */
interface FunctionRow {
  readonly function?: string | undefined;
  readonly function_id?: number | undefined;
}

/** The colour of a row's function, once the timeline has met it. */
export function functionColorOf({ trace, palette }: Workspace, row: FunctionRow): string | undefined {
  const func = trace.contexts.function(row.function_id ?? -1);
  return func && cssColor(palette.functionColor(func));
}

export function FunctionName({ row }: { row: FunctionRow }): JSX.Element {
  const workspace = useWorkspace();
  useObserved(workspace.shownFunctions);
  return (
    <>
      <span class="swatch" style={{ background: functionColorOf(workspace, row) }} />
      {row.function === undefined ? <span class="note">outside all calls</span> : briefName(row.function)}
    </>
  );
}

/** For a table in which a click makes the row's function stand out on the timeline. */
export function useHighlighting(): Pick<DataTableProps<FunctionRow>, 'isCurrent' | 'onClick'> {
  const workspace = useWorkspace();
  const search = useView('search');
  return {
    isCurrent: (row) => row.function !== undefined && search === exactly(row.function),
    onClick(row) {
      if (row.function !== undefined) toggleHighlight(workspace, row.function);
    },
  };
}
