// Which messages and flows belong to a call.
import assert from 'node:assert/strict';
import { upTo } from 'viewer/src/base/lists';
import { type Page, settled } from 'viewer/tools/browser';
import type { Server } from 'viewer/tools/programs';
import {
  addressOfSlot,
  chromeCall,
  chromeTrace,
  type CliSlot,
  pageTest,
  serve,
  show,
  traceFile,
} from './fixtures';

const PAJE_EVENTS = {
  DefineContainerType: 'Alias Type Name',
  DefineStateType: 'Alias Type Name',
  DefineLinkType: 'Alias Type StartContainerType EndContainerType Name',
  CreateContainer: 'Time Alias Type Container Name',
  PushState: 'Time Type Container Value',
  PopState: 'Time Type Container',
  StartLink: 'Time Type Container Value StartContainer Key',
  EndLink: 'Time Type Container Value EndContainer Key',
};

const PAJE_HEADER = Object.entries(PAJE_EVENTS).flatMap(([name, fields]) => [
  `%EventDef Paje${name} ${name}`,
  ...fields.split(' ').map((field) => `% ${field} ${field === 'Time' ? 'date' : 'string'}`),
  '%EndEventDef',
]);

/** At 2 s one call ends, two of no length follow, of which the second sends, and another begins. */
const SIMULATED_RUN = `
DefineContainerType P 0 MPI
DefineStateType S P MPI_STATE
DefineLinkType L 0 P P MPI_LINK
CreateContainer 0 a P 0 rank-0
CreateContainer 0 b P 0 rank-1
PushState 1 S a computing
PushState 1 S b PMPI_Recv
PopState 2 S a
PushState 2 S a PMPI_Irecv
PopState 2 S a
PushState 2 S a PMPI_Isend
StartLink 2 L 0 PTP a k
PopState 2 S a
PushState 2 S a PMPI_Waitall
PopState 3 S a
EndLink 3 L 0 PTP b k
PopState 3 S b
PushState 3 S b PMPI_Barrier
PopState 4 S b
`;

const linksShown = (page: Page): Promise<string[]> =>
  page
    .getByRole('tabpanel')
    .getByRole('button', { name: /^(Message|Flow)/ })
    .allInnerTexts();

async function openDetails(page: Page, server: Server, name: string): Promise<void> {
  const [slot] = await server.ask<(CliSlot & { context: number })[]>('slots', `--function==${name}`);
  assert.ok(slot);
  await page.evaluate(
    (address) => (location.hash = address),
    `panel=details&slot=${addressOfSlot(slot)}.${slot.context}`,
  );
  await page.getByRole('heading', { name, exact: true }).waitFor();
  await settled(page);
}

pageTest(
  'a message belongs to the call that sends it, even one of no length, and not to its neighbours',
  async (page) => {
    const server = await serve(traceFile('run.trace', PAJE_HEADER.join('\n') + SIMULATED_RUN));
    await show(page, server);
    const counts = {
      computing: 0,
      PMPI_Irecv: 0,
      PMPI_Isend: 1,
      PMPI_Waitall: 0,
      PMPI_Barrier: 0,
      PMPI_Recv: 1,
    };
    for (const [name, count] of Object.entries(counts)) {
      await openDetails(page, server, name);
      assert.equal((await linksShown(page)).length, count, name);
    }
    await page.getByRole('button', { name: /^Message.* from/ }).click();
    await page.getByRole('heading', { name: 'PMPI_Isend' }).waitFor();
  },
);

pageTest('a launch has its own flow, however many others are under way', async (page) => {
  const flow = (ph: string, id: number, tid: number, ts: number) => ({
    ph,
    name: `to ${id}`,
    cat: 'flow',
    id,
    bp: 'e',
    pid: 1,
    tid,
    ts,
  });
  const events = upTo(80).flatMap((id) => [
    chromeCall(`launch ${id}`, 10 * id, 10),
    chromeCall(`kernel ${id}`, 1000 + 10 * id, 10, 1, 2),
    flow('s', id, 1, 10 * id),
    flow('f', id, 2, 1000 + 10 * id),
  ]);
  const server = await serve(chromeTrace([chromeCall('step', 0, 800), ...events]));
  await show(page, server);
  for (const name of ['launch 70', 'kernel 70']) {
    await openDetails(page, server, name);
    assert.deepEqual(
      (await linksShown(page)).map((link) => link.slice(0, 11)),
      ['Flow: to 70'],
    );
  }
  await openDetails(page, server, 'step');
  await page.getByRole('heading', { name: 'First messages and flows' }).waitFor();
  assert.equal((await linksShown(page)).length, 50);
});
