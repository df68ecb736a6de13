// GPU time by the host's functions that launched it.
import type { LaunchedRow, LaunchedTreeRow } from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { sum } from '../base/lists';
import type { Table } from '../net/table';
import { DataTable } from '../ui/data_table';
import { useCallTree } from './call_tree';
import { FunctionName, useHighlighting } from './function_name';

export type OperatorRow = LaunchedRow & Partial<LaunchedTreeRow>;

/** Numbers the rows of a tree that is given depth-first, and finds their parents. */
function linked(rows: readonly OperatorRow[]) {
  const path: number[] = [];
  return rows.map((row, index) => {
    const { depth = 0, gpu_inclusive_ns: inclusive_ns } = row;
    path[depth] = index + 1;
    return { ...row, depth, inclusive_ns, context: index + 1, parent: path[depth - 1] };
  });
}

export function Operators(props: { table: Table<OperatorRow> }): JSX.Element {
  const table = useMemo(() => ({ ...props.table, rows: linked(props.table.rows) }), [props.table]);
  const isTree = table.columns.some(({ name }) => name === 'depth');
  const total = sum(table.rows.map((row) => Number(row.gpu_exclusive_ns)));
  const { arrange, twisty } = useCallTree(isTree ? table.rows : undefined, total);
  const has = (column: keyof LaunchedRow): boolean => table.rows.some((row) => row[column] !== undefined);
  const whole = table.isCut ? undefined : total;
  return (
    <DataTable
      table={table}
      columns={{
        function: { title: 'Launched by', render: (row) => [twisty(row), <FunctionName row={row} />] },
        ...(has('value') && { value: {} }),
        ...(!isTree && { gpu_exclusive_ns: { title: 'Own GPU time', whole } }),
        gpu_inclusive_ns: { title: isTree ? 'GPU time' : 'With its callees', whole },
        launches: {},
        ...(has('flops_per_s') && { flops_per_s: { title: 'Rate' } }),
      }}
      arrange={arrange}
      empty="No launch of GPU work is recorded in this time."
      {...useHighlighting()}
    />
  );
}
