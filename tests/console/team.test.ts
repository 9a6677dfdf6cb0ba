import { Downstream, until } from '#dev/rig';
import { deferred } from '#support';
import { crew } from './crew.js';
import { MARKUP, useTab } from './tab.js';

let service: Downstream, archived: string;
const tab = useTab(async () => {
  service = await Downstream.start();
  return { project: crew, env: { SERVICE_URL: service.url } };
});
const { open, shows, follow } = tab;
const texts = (selector: string) => tab.page.locator(selector).allTextContents();
async function filter(label: string, text: string) {
  await tab.page.getByLabel(label, { exact: true }).fill(text);
  await tab.page.keyboard.press('Enter');
}

beforeAll(async () => {
  await until('every card', async () => (await tab.api.get('/v1/directory?hasRoom=true')).body.items.length === 3);
  const payload = { file: 'a.txt', excuse: MARKUP };
  archived = (await tab.api.run({ eventType: 'ARCHIVE', payload })).eventId;
  await tab.api.run({ eventType: 'SHRED', payload });
});
afterAll(() => service.close());

it("is in the menu, shows each agent's card with its record, and finds an owner", async () => {
  await tab.page.reload();
  await follow('Team');
  await shows('100%', '[aria-label=archivist]');
  await shows(/^0%$/, '[aria-label=clumsy]');
  await shows('0 of 4', '[aria-label=picky]');
  await tab.page.locator('[aria-label=archivist] summary').press('Enter');
  await shows('"signature"', '[aria-label=archivist]');
  await filter('Owns', 'docs/2027/b.txt');
  await until('one card', async () => (await texts('.directory h2')).join() === 'archivist');
  await filter('Can do', MARKUP);
  await shows('No agent matches.');
});

it("shows every bid in an event's waterfall, and leads to a comparison of them", async () => {
  const [{ bids }] = (await tab.api.get(`/v1/negotiations?eventId=${archived}`)).body.items;
  const willingness = (name: string) => bids.find(({ agent }) => agent === name).willingness.toFixed(3);
  await open(`event?id=${archived}`);
  await shows(/handled by archivist\.$/);
  expect((await texts('.bid .name')).map((text) => text.split(/\s+/).join(' ').trim()).sort()).toEqual([
    `bid archivist won ${willingness('archivist')}`,
    `bid picky declined ${willingness('picky')}`,
  ]);
  await follow('Compare the bids');
  await shows(MARKUP, 'tr:has-text("picky")');
  expect((await texts('tr:has-text("archivist") td')).slice(0, 3)).toEqual([
    'archivist',
    'won',
    willingness('archivist'),
  ]);
  await shows(/Willingness = [\d.]+ × match/);
});

it('lists negotiations with how each ended, also one that nobody could take', async () => {
  const { eventId } = await tab.api.run({ eventType: 'TRANSLATE' });
  await open(`event?id=${eventId}`);
  await shows(/^Dead: it failed, with NO_TAKER: No agent can do "translate"/);
  await open('team/negotiations');
  await shows('not awarded', 'summary:has-text("TRANSLATE")');
  await shows('succeeded', 'summary:has-text("ARCHIVE")');
  await tab.page.locator('summary:has-text("SHRED")').press('Enter');
  await shows('won', 'details:has-text("SHRED")');
});

it('says whether something has failed before, and why', async () => {
  await open('team/memory');
  await filter('Action', 'shred');
  await shows(/has not been completed since/, '[aria-label=Failures]');
  await shows(MARKUP, '[aria-label=Failures]');
  await shows(MARKUP, 'tr:has-text("failure") summary');
  await filter('Action', 'archive');
  await shows('This has not failed');
  await shows('docs/a.txt', 'tr:has-text("completion") summary');
});

it("walks a chain back, telling the platform's lineage from an agent's word", async () => {
  const record = { kind: 'change', action: 'purge', target: MARKUP, related: [archived], detail: { note: MARKUP } };
  await tab.api.run({ eventType: 'INDEX', payload: { next: { eventType: 'CLEAN', payload: { record } } } });
  // The page is loaded once, and names an event only if the ledger has it.
  await until('its end', async () => (await tab.api.list('/v1/events?eventType=CLEAN&status=succeeded')).length);
  await until('the entry', async () => (await tab.api.list('/v1/memory/entries?action=purge')).length);
  await open('team/memory?action=purge');
  await shows('purge', 'tbody');
  await follow('Chain');
  await shows("an agent's word", '[aria-label=ARCHIVE]');
  await shows('verified', '[aria-label=INDEX]');
  expect(await texts('.chain h2')).toEqual(['CLEAN', 'INDEX', 'ARCHIVE']);
  await tab.page.locator('[aria-label=CLEAN] summary').press('Enter');
  await shows(`"note": "${MARKUP}"`);
  await open('team/chain?id=nothing');
  await shows('nothing', '[role=alert]');
});

it('leads from a deferred event to the holder and the verdict, and follows both to their end', async () => {
  const door = deferred<object>();
  service.on('/work', () => door.promise);
  const resources = [`logs/${MARKUP}`, { resource: 'disk', amount: 4 }];
  await tab.api.send({ eventType: 'INDEX', payload: { resources } });
  await until('the work begins', () => service.at('/work').length);
  const id = await tab.api.send({ eventType: 'CLEAN', payload: { resources: 'logs' } });
  await open(`event?id=${id}`);
  await shows(/for its claim on logs to be granted\.$/);
  await follow('Go to claims');
  await shows(`logs/${MARKUP} · exclusive`, '[aria-label=Held]');
  await shows('disk · 4 of 10', '[aria-label=Held]');
  await follow('Verdicts', '[aria-label=Deferred]');
  await shows('indexer is already at work on it.', 'tr:has-text("deferred")');

  door.resolve({});
  await tab.api.ended(id);
  await tab.button('Filter').click();
  await shows('No rival is left.', 'tr:has-text("granted")');
  await follow('Claims');
  await shows('No claim is held.');
});

it('reads old entries from their bundle', async () => {
  await tab.restartDaysLater(10);
  await until('the bundle', async () => (await tab.api.list('/v1/memory/bundles?kind=failure')).length);
  await open('team/memory');
  await follow('Archive');
  await follow('1 failure');
  await shows(MARKUP, 'tr:has-text("clumsy") summary');
});
