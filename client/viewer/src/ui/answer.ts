// How components ask the server.
import { useEffect, useState } from 'preact/hooks';
import type { Progress } from 'proto/rankscope_pb';
import { Report } from '../data/report';
import { asError, type AskOptions, Interrupted, type Query } from '../net/connection';
import type { Table } from '../net/table';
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

/** For queries that are answered by one table. */
export function useTable(query: Query): Answer<Table> {
  const { connection } = useWorkspace().trace;
  return useAnswer(query, (options) => connection.table(query, options));
}

/** For queries that are answered by a record and named tables. */
export function useReport(query: Query): Answer<Report> {
  const { connection } = useWorkspace().trace;
  return useAnswer(query, async (options) => new Report(await connection.tables(query, options)));
}
