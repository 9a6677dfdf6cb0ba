import { until, type Mode } from '#dev/rig';
import type { Commons } from './fixture.js';

export function memory(commons: Commons, mode: Mode) {
  const ask = async (method: string, input: unknown) =>
    (await commons.api.ended(await commons.send('asker', { method, input }))).runs[0]!;

  it('records once and reads the same, through a resume and a retry', async () => {
    const { runs } = await commons.api.ended(await commons.send('diarist', { target: 'logs/1' }));
    const reads = commons.downstream.at('/diary').map(({ text }) => JSON.parse(text).before);
    expect(reads).toEqual([0, 0, 0]);
    expect(runs[0]).toMatchObject({
      attempts: 2,
      output: { report: { failed: true, reasons: [{ reason: 'attempt 1', count: 1, agents: ['diarist'] }] } },
    });
  });

  it('shows one agent what another has recorded, by target, action or agent, with masked fields hidden', async () => {
    const entry = { kind: 'failure', agent: 'diarist', target: 'logs/1', origin: 'agent', detail: { pin: '[masked]' } };
    for (const [name, value] of Object.entries({ target: 'logs/1', action: 'zip', agent: 'diarist' })) {
      expect((await ask('query', { [name]: value })).output).toMatchObject([entry]);
      expect(await commons.api.list(`/v1/memory/entries?${name}=${value}`)).toMatchObject([entry]);
    }
    expect((await ask('failedBefore', { target: 'logs/2' })).output).toMatchObject({ failed: false });
    expect((await commons.api.get('/v1/memory/failures?action=zip')).body).toMatchObject({ failed: true, last: entry });
  });

  it('walks the chain of an event, telling lineage from what an agent calls related', async () => {
    const { api } = commons;
    await api.run({ eventType: 'NOTED', eventId: 'alert-7' });
    const root = await commons.send(
      'a',
      { via: ['diarist'], target: 'logs/3', related: ['alert-7'] },
      { correlationId: 'walk' },
    );
    await api.ended(root);
    const { eventId } = await until('the entry', async () => (await api.list('/v1/memory/entries?target=logs/3'))[0]);
    const { runs } = await api.ended(eventId);
    const links = [
      { eventId, depth: 0, verified: true, entries: [{ action: 'zip' }] },
      { eventId: root, depth: 1, verified: true, causeOf: eventId },
      { eventId: 'alert-7', depth: 1, verified: false },
    ];
    expect(runs[0]!.output).toMatchObject({ links });
    expect((await api.get(`/v1/memory/chains/${eventId}`)).body).toMatchObject({ links, truncated: false });
  });

  it('pages through entries', async () => {
    const { body: first } = await commons.api.get('/v1/memory/entries?action=zip&limit=1');
    const { body: second } = await commons.api.get(`/v1/memory/entries?action=zip&limit=1&cursor=${first.nextCursor}`);
    expect([first.items[0].target, second.items[0].target, second.nextCursor]).toEqual(['logs/3', 'logs/1', null]);
  });

  it('hides a masked value in an action or a target, and still finds the entry by it', async () => {
    const input = { kind: 'change', action: 'set Zq-95', target: 'cards/Zq-95' };
    await commons.api.ended(await commons.send('asker', { pin: 'Zq-95', method: 'record', input }));
    expect(await commons.api.list('/v1/memory/entries?target=cards/Zq-95')).toMatchObject([
      { action: 'set [masked]', target: 'cards/[masked]' },
    ]);
  });

  // Only a ledger on a server can be written to from here.
  if (mode === 'kafka')
    it('serves an old entry from the bundle that a router has put it in', async () => {
      const { api } = commons;
      const bundle = await until(
        'a bundle',
        async () => (await api.get('/v1/memory/bundles?kind=change')).body.items[0],
      );
      expect(await api.list('/v1/memory/entries?action=move')).toEqual([]);
      expect((await api.get(`/v1/memory/bundles/${bundle.bundleId}`)).body.items).toMatchObject([
        { eventId: 'long-ago', at: bundle.from, action: 'move', detail: { pin: '[masked]' } },
      ]);
    });

  it('refuses bad input, naming the field', async () => {
    const refusals = [
      ['record', { kind: 'verdict', action: 'granted' }, 'kind'],
      ['record', { kind: 'change', action: 'x', agent: 'another' }, 'agent'],
      ['record', { kind: 'change', action: 'x', detail: 'x'.repeat(9000) }, 'detail'],
      ['query', { limit: 101 }, 'limit'],
      ['failedBefore', {}, 'query'],
      ['conflicts', { resource: 'disk', amount: 11 }, 'amount'],
    ] as const;
    const runs = await Promise.all(refusals.map(([method, input]) => ask(method, input)));
    expect(runs).toMatchObject(
      refusals.map(([, , field]) => ({ attempts: 1, error: { code: 'INVALID_ARGUMENTS', field } })),
    );
    const paths = ['entries?kind=x', 'failures', 'chains/nothing%00', 'bundles/nothing', 'bundles'];
    const answers = await Promise.all(paths.map((path) => commons.api.get(`/v1/memory/${path}`)));
    expect(answers.map(({ status }) => status)).toEqual([400, 400, 404, 404, 200]);
  });
}
