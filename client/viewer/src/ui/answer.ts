// How components ask the server.
import { useEffect, useState } from 'preact/hooks';
import type { Progress } from 'proto/rankscope_pb';
import { asError, type AskOptions, Interrupted, type Query, unlimited } from '../net/connection';
import type { ReportSpec, Table, TableSpec } from '../net/table';
import { useWorkspace } from './hooks';

export interface Answer<T> {
  /** The last answer stays while the next is loading. */
  readonly value?: T;
  readonly error?: string;
  readonly loading: boolean;
  readonly progress?: Progress | undefined;
}

const textOf = (question: unknown): string =>
  JSON.stringify(question, (_, value: unknown) => (typeof value === 'bigint' ? `${value}` : value));

/** Runs `load` whenever `question`, which is compared by value, changes. What is stale is cancelled. */
export function useAnswer<T>(question: unknown, load: (options: AskOptions) => Promise<T>): Answer<T> {
  const workspace = useWorkspace();
  const key = textOf([question]);
  const [answer, setAnswer] = useState<{ key?: string; value?: T; error?: string }>({});
  const [progress, setProgress] = useState<Progress>();
  useEffect(() => {
    const running = new AbortController();
    setProgress(undefined);
    const loading = workspace.trace
      .giveWay()
      .then(() => load({ signal: running.signal, onProgress: setProgress }));
    loading.then(
      (value) => running.signal.aborted || setAnswer({ key, value }),
      (error: unknown) => error instanceof Interrupted || setAnswer({ key, error: asError(error).message }),
    );
    return () => running.abort();
  }, [workspace, key]);
  return { ...answer, loading: answer.key !== key, progress };
}

/** Gives all rows of a table for the present question, whatever is on screen meanwhile. */
export type WholeTable = () => Promise<Table>;

/** `shown` is a table of the answer. If that is stale or cut short, `load` asks again. */
export function wholeTable(
  { loading }: Answer<unknown>,
  shown: Table | undefined,
  load: WholeTable,
): WholeTable {
  return shown && !loading && !shown.isCut ? () => Promise.resolve(shown) : load;
}

/** For queries that are answered by one table. */
export function useTable<Row extends object>(
  spec: TableSpec<Row>,
  query: Query,
): Answer<Table<Row>> & { whole: WholeTable } {
  const { connection } = useWorkspace().trace;
  const answer = useAnswer(query, (options) => connection.table(spec, query, options));
  return {
    ...answer,
    whole: wholeTable(answer, answer.value, () => connection.table(spec, unlimited(query))),
  };
}

/** For queries that are answered by several tables. */
export function useReport<Report extends object>(spec: ReportSpec<Report>, query: Query) {
  const { connection } = useWorkspace().trace;
  const answer = useAnswer(query, (options) => connection.report(spec, query, options));
  const whole = (tableOf: (report: Report) => Table): WholeTable =>
    wholeTable(answer, answer.value && tableOf(answer.value), async () =>
      tableOf(await connection.report(spec, unlimited(query))),
    );
  return { ...answer, whole };
}
