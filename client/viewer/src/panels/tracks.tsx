// The thread table, and the hosts and processes that it groups into. Threads come a page at a time.
import * as tables from 'generated/tables';
import type { TrackGroupsRow, TracksRow } from 'generated/tables';
import type { JSX } from 'preact';
import { TracksRequest_Grouping } from 'proto/queries_pb';
import { Selection_Order } from 'proto/scope_pb';
import { formatCount } from '../base/format';
import { selectionOf } from '../data/scope';
import type { Table, TableSpec } from '../net/table';
import { readIndex } from '../state/address_parts';
import { fitPlaces, jumpTo, rearrange } from '../state/navigation';
import { useTable } from '../ui/answer';
import { AnswerView, Choice } from '../ui/controls';
import { CopyCommand, CopyCsv } from '../ui/copy';
import { type Columns, DataTable } from '../ui/data_table';
import { useSelected, useView, useWorkspace } from '../ui/hooks';
import { useChoice, useSetting } from '../ui/settings';
import { hasTracks, type Panel } from './panel';

const PAGE = 2048;
const MOST_GROUPS = 140_000n;
const { TRACK, PROCESS, HOST } = TracksRequest_Grouping;
const GROUPINGS = { track: TRACK, process: PROCESS, host: HOST };
const HOST_COLUMNS: Columns<TrackGroupsRow> = { host: { title: 'Node' }, tracks: {} };
const PROCESS_COLUMNS: Columns<TrackGroupsRow> = { process_name: { title: 'Process' }, ...HOST_COLUMNS };
const TRACK_COLUMNS: Columns<TracksRow> = {
  name: {},
  process_name: { title: 'Process' },
  host: { title: 'Node' },
  track: {},
  rank: {},
  thread: {},
  pid: { title: 'OS pid' },
  tid: { title: 'OS tid' },
  active_ns: {},
  waiting_ns: {},
};

type Row = TracksRow | TrackGroupsRow;
type Level = keyof typeof GROUPINGS;

/** While another level is loading, the table is still the last one. */
function columnsOf({ columns }: Table<Row>, level: Level): Columns<Row> {
  if (columns === tables.tracks.columns) return TRACK_COLUMNS;
  return level === 'host' ? HOST_COLUMNS : PROCESS_COLUMNS;
}

function Tracks(): JSX.Element {
  const workspace = useWorkspace();
  const [filter, shownOrder] = [useView('filter'), useView('order')];
  const [level, setLevel] = useChoice('rows', GROUPINGS);
  const [pageText, setPageText] = useSetting('page');
  const wantedPage = readIndex(pageText) ?? 0;
  const setPage = (page: number): void => setPageText(page ? `${page}` : '');
  const count = useSelected(workspace.trace.arrivals, () => workspace.list.count ?? 0);
  const order = { track: shownOrder, process: Selection_Order.NATURAL, host: Selection_Order.HOST }[level];
  const isPaged = level === 'track' && count > PAGE;
  const page = wantedPage * PAGE < count ? wantedPage : 0;
  const [skip, end] = [page * PAGE, Math.min((page + 1) * PAGE, count)];
  const all = { selection: selectionOf(filter, order), grouping: GROUPINGS[level] };
  const part =
    level === 'track' ? { selection: { ...all.selection, skip, take: PAGE } } : { limit: MOST_GROUPS };
  const spec: TableSpec<Row> = level === 'track' ? tables.tracks : tables.trackGroups;
  const answer = useTable(spec, { case: 'tracks', value: { ...all, ...part } });
  const whole = () => workspace.trace.connection.table(spec, { case: 'tracks', value: all });
  const show = (row: Row): void => {
    if ('place' in row) {
      rearrange(workspace, { order });
      fitPlaces(workspace, { first: row.place, count: row.tracks });
    } else {
      jumpTo(workspace, { tracks: [row.track] });
    }
  };
  return (
    <div class="column">
      <div class="bar">
        <Choice
          label="Rows"
          options={{ track: 'Threads', process: 'Ranks', host: 'Nodes' }}
          value={level}
          onChange={setLevel}
        />
        {isPaged && (
          <div class="group">
            <button disabled={page === 0} onClick={() => setPage(page - 1)}>
              Previous
            </button>
            <span class="note">
              Tracks {formatCount(skip + 1)} to {formatCount(end)} of {formatCount(count)}
            </span>
            <button disabled={end === count} onClick={() => setPage(page + 1)}>
              Next
            </button>
          </div>
        )}
        <div class="group end">
          <CopyCsv table={whole} />
          <CopyCommand
            command="tracks"
            scope={{ filter }}
            options={level === 'track' ? [] : [`--by=${level}`]}
          />
        </div>
      </div>
      <AnswerView answer={answer}>
        {(table) => <DataTable table={table} columns={columnsOf(table, level)} onClick={show} />}
      </AnswerView>
    </div>
  );
}

export const tracksPanel: Panel = { id: 'tracks', title: 'Tracks', isAvailable: hasTracks, Content: Tracks };
