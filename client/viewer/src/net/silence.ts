// A tunnel that has broken, or a node that hangs, closes no socket. Only asking shows it.
import type { Connection } from './connection';

const TICK_MS = 1000;
/** In ticks without a reply. Giving up comes late, since one large reply may be crawling over a slow link. */
const SILENT_TICKS = { ask: 3, report: 8, giveUp: 30 };

/** A cancelled request is answered at once, even while the trace is being opened. */
function askForSignOfLife(connection: Connection): void {
  const asking = new AbortController();
  connection.exchange({ case: 'contexts', value: {} }, { signal: asking.signal }).catch(() => undefined);
  asking.abort();
}

/** Counts ticks and not time, so that a tab that was asleep or busy does not blame the server. */
export function watchSilence(connection: Connection, onChange: (isSilent: boolean) => void): void {
  let [replies, ticks] = [0, 0];
  const timer = setInterval(() => {
    if (connection.replies !== replies) {
      if (ticks >= SILENT_TICKS.report) onChange(false);
      [replies, ticks] = [connection.replies, 0];
    } else if (++ticks === SILENT_TICKS.ask) askForSignOfLife(connection);
    else if (ticks === SILENT_TICKS.report) onChange(true);
    else if (ticks === SILENT_TICKS.giveUp) connection.close();
  }, TICK_MS);
  void connection.ended.then(() => clearInterval(timer));
}
