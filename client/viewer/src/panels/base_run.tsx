// What profiles are compared with: a marked time of this run, or else the server's baseline.
import * as tables from 'generated/tables';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { CompareRequest_Base } from 'proto/experiments_pb';
import type { ProfileRequest_Grouping } from 'proto/queries_pb';
import { Failure_Code } from 'proto/rankscope_pb';
import { formatDuration, formatExact } from '../base/format';
import type { Span } from '../base/time';
import { patternOf, windowOf } from '../data/scope';
import { type AskOptions, type Connection, RequestError } from '../net/connection';
import type { Table, TableSpec } from '../net/table';
import { drawText, fillBox, outlineBox } from '../timeline/paint/canvas';
import type { Painter } from '../timeline/scene';
import { useAnswer } from '../ui/answer';
import { useOverlay, useView, useWorkspace } from '../ui/hooks';
import type { Scope } from '../ui/scope';

const TAG = { width: 36, height: 16 };

/** The scope of a CompareRequest. Undefined if there is nothing to compare with. */
export function useComparison({ window, selection }: Scope) {
  const marked = useView('base');
  const { hasBaseline } = useWorkspace().trace.info;
  const sides = { window, selection, baseSelection: selection };
  if (marked) return { ...sides, base: CompareRequest_Base.SAME_TRACE, baseWindow: windowOf(marked) };
  return hasBaseline ? { ...sides, base: CompareRequest_Base.BASELINE, baseWindow: window } : undefined;
}

export type Sides = NonNullable<ReturnType<typeof useComparison>>;

/** Annotations, such as a profiler's own span, are no work, and so come apart. */
export function profileRequest(
  { window, selection }: Scope,
  grouping: ProfileRequest_Grouping,
  under: string,
) {
  return { window, selection, under: patternOf(under), grouping, annotationsApart: true };
}

export type ProfileAsked = ReturnType<typeof profileRequest> & { limit?: bigint };

export interface BaseProfile<Row> {
  readonly table: Table<Row>;
  /** Scales a time of the base to as many processes as the profile has, as `compare` does. */
  readonly scaled: (time: bigint) => bigint;
}

/** The same profile of the base. Undefined if that lacks the tracks, or the function to be under. */
export async function loadBase<Row>(
  connection: Connection,
  spec: TableSpec<Row>,
  asked: ProfileAsked,
  sides: Sides,
  options?: AskOptions,
): Promise<BaseProfile<Row> | undefined> {
  const baseline = sides.base === CompareRequest_Base.BASELINE;
  try {
    const [table, { record }] = await Promise.all([
      connection.table(
        spec,
        { case: 'profile', value: { ...asked, window: sides.baseWindow } },
        { ...options, baseline },
      ),
      connection.report(
        tables.compare,
        { case: 'compare', value: { ...sides, under: asked.under, limit: 1n } },
        options,
      ),
    ]);
    if (record.base_processes === 0) return undefined;
    const scale = record.new_processes / record.base_processes;
    return { table, scaled: (time) => (scale === 1 ? time : BigInt(Math.round(Number(time) * scale))) };
  } catch (error) {
    const lacks = [Failure_Code.BAD_REQUEST, Failure_Code.NOT_FOUND];
    if (error instanceof RequestError && lacks.includes(error.code)) return undefined;
    throw error;
  }
}

/** What the server says of its baseline, if it has one. */
export function useBaseline() {
  const { connection, info } = useWorkspace().trace;
  return useAnswer('baseline', async (options) =>
    info.hasBaseline ? connection.info({}, { ...options, baseline: true }) : undefined,
  ).value;
}

function basePainter(base: Span): Painter {
  return ({ canvas, theme, scale, rows }) => {
    if (base.to < scale.span.from || base.from > scale.span.to) return;
    const left = scale.nearXOf(base.from);
    outlineBox(canvas, { ...rows, left, width: scale.nearXOf(base.to) - left }, theme.text, 2);
    fillBox(canvas, { left, top: rows.top, ...TAG }, theme.text);
    drawText(canvas, 'Base', left + 5, rows.top + TAG.height / 2, theme.surface);
  };
}

function MarkedNote({ marked }: { marked: Span }): JSX.Element {
  const { view } = useWorkspace();
  useOverlay(useMemo(() => basePainter(marked), [marked]));
  return (
    <>
      <span title={`${formatExact(marked.from)} to ${formatExact(marked.to)}`}>
        Compared with the marked base: {formatDuration(marked.to - marked.from)} from{' '}
        {formatDuration(marked.from)} on.
      </span>
      <button class="link" onClick={() => view.update({ base: undefined })}>
        Clear the base
      </button>
    </>
  );
}

function BaselineNote({ isLacking }: { isLacking: boolean }): JSX.Element {
  const name = useBaseline()?.name;
  const lacked = useView('under') ? 'these tracks, or the function under which to count' : 'these tracks';
  return (
    <span>
      {isLacking
        ? `Not compared: the baseline ${name ?? ''} lacks ${lacked}.`
        : `Compared with the same time and tracks of the baseline ${name ?? ''}.`}
    </span>
  );
}

/** Says what a panel's changes are from, and outlines a marked base on the timeline. `isLacking`: see `loadBase`. */
export function BaseNote({ isLacking = false }: { isLacking?: boolean }): JSX.Element {
  const marked = useView('base');
  return (
    <div class="bar wraps base-note" role="note">
      {marked ? <MarkedNote marked={marked} /> : <BaselineNote isLacking={isLacking} />}
      {!isLacking && (
        <span class="note">
          <span class="worse">Red</span> has grown, and <span class="better">blue</span> has shrunk.
        </span>
      )}
    </div>
  );
}
