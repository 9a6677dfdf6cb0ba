import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '#dev/rig';
import { ReachClient } from '#sdk';
import { awardsOf, bidsOf, many, type Team } from './team.js';

/** What rests on the bus, the ledger or the number of routers, and so is tested in each mode. */
export function testAwards(team: Team) {
  it('gives a task to the owner of its resource, shows every bid and remembers it all', async () => {
    const record = await team.api.run({ eventType: 'archive', payload: { file: 'a.txt' } });
    expect(record.runs).toEqual([
      {
        agent: 'archivist',
        routeId: 'archive',
        capabilities: ['archive'],
        status: 'succeeded',
        attempts: 1,
        output: { capabilities: ['archive'], resources: ['docs/a.txt'], expectedMs: 5000 },
        resourceChanges: [{ resource: 'docs/a.txt', change: 'archived' }],
      },
    ]);
    expect(bidsOf(record)).toMatchObject([
      { agent: 'archivist', status: 'won', args: { willingness: 0.925, factors: { resources: 1 } } },
      { agent: 'temp', status: 'accepted', args: { willingness: 0.875, factors: { resources: 0.5 } } },
    ]);
    expect(await team.api.list(`/v1/negotiations?eventId=${record.eventId}`)).toMatchObject([
      { offer: 1, award: { agent: 'archivist', why: 'best' }, outcome: { status: 'succeeded' } },
    ]);
    const remembered = await team.api.list<{ kind: string }>('/v1/memory/entries?target=docs/a.txt&agent=archivist');
    expect(remembered.map(({ kind }) => kind)).toEqual(['completion', 'change', 'acceptance', 'decision']);
  });

  it('delegates, and lets only the delegator rate the work, once', async () => {
    const task = { capabilities: ['archive', 'compress'], resources: ['docs/b.txt'] };
    const { output: first } = (await team.api.run({ eventType: 'boss', payload: { task } })).runs[0] as never;
    expect(first).toMatchObject({
      owners: ['archivist'],
      result: { success: true, agent: 'archivist', output: task, resourceChanges: [{ resource: 'docs/b.txt' }] },
    });
    const second = await team.api.run({ eventType: 'boss', payload: { task, othersTask: first['result']['taskId'] } });
    expect(second.runs[0].output).toMatchObject({ refusal: 'INVALID_ARGUMENTS' });
    expect((await team.cardOf('archivist')).record.compress).toMatchObject({ rating: 0.8, ratings: 1.98 });
    const refused = await team.api.run({ eventType: 'boss', payload: { task: { capabilities: [] } } });
    expect(refused.runs[0].output).toMatchObject({ result: { error: { field: 'capabilities' } } });
  });

  it('awards each task of a burst once, in shared rounds of at most five', async () => {
    const tally = join(team.install.data, 'tally');
    const records = await team.runAll(many(60, 'crowd', { tally }));
    expect(records.map(({ runs }) => runs.map(({ status }) => status))).toEqual(Array(60).fill(['succeeded']));
    expect(readFileSync(tally, 'utf8').trim().split('\n').sort()).toEqual(records.map(({ eventId }) => eventId).sort());
    expect(Math.max(...records.map((record) => bidsOf(record).length))).toBe(5);
    const counts = (await team.api.get('/v1/negotiations/summary?capability=crowd')).body;
    expect(counts.awards).toBe(60);
    expect(counts.ifBroadcast).toBe(8 * counts.offers);
    expect(counts.rounds).toBeLessThan(60);
    expect(counts.invitations).toBeLessThan(counts.ifUnmerged);
    expect(counts.ifUnmerged).toBeLessThan(counts.ifUncapped);
  });

  it('does not let a second winner repeat the write of the first', async () => {
    expect(awardsOf(await team.api.run({ eventType: 'charge' }))).toEqual(['till-a failed', 'till-b succeeded']);
    expect(team.till.at('/charges')).toHaveLength(1);
  });

  it('asks the hook about each task, and makes a dead letter where there is no taker', async () => {
    const payloads = [{ wanted: true }, {}, { emit: true }];
    const [wanted, unwanted, writing] = await team.runAll(
      payloads.map((payload) => ({ eventType: 'choose', payload })),
    );
    expect(awardsOf(wanted)).toEqual(['picky succeeded']);
    expect(unwanted).toMatchObject({ status: 'dead', error: { code: 'NO_TAKER' } });
    expect(bidsOf(unwanted)).toMatchObject(
      Array(3).fill({ status: 'declined', args: { reason: 'picky does not want it' } }),
    );
    expect(bidsOf(writing)[0].args.reason).toMatch(/only look things up/);
    expect((await team.api.run({ eventType: 'unheard' })).error).toMatchObject({
      message: 'No agent can do "unheard".',
    });
  });

  it('keeps the order of an orderKey, whoever wins', async () => {
    const tally = join(team.install.data, 'ordered');
    const records = await team.runAll(many(6, 'crowd', { tally }).map((event) => ({ ...event, orderKey: 'k' })));
    expect(readFileSync(tally, 'utf8').trim().split('\n')).toEqual(records.map(({ eventId }) => eventId));
    expect(new Set(records.map(({ runs }) => runs[0].agent)).size).toBeGreaterThan(1);
  });

  it('bids for a remote agent by the profile in the config', async () => {
    const handle = async (_event, { task }) => ({
      success: true,
      output: task,
      resourceChanges: [{ resource: 'r', change: 'read' }],
    });
    const clientOf = (executor) => {
      const client = new ReachClient({ url: team.api.url, apiKey: team.api.key });
      client.registerExecutor({ name: 'translator', handle, ...executor });
      return client;
    };
    await expect(clientOf({ bid: () => false }).start()).rejects.toThrow(/the gateway bids for a remote agent/);
    const client = clientOf({});
    await client.start();
    try {
      await until('its card', async () => (await team.cardOf('translator'))?.room === 2);
      expect((await team.api.run({ eventType: 'translate' })).runs).toMatchObject([
        { agent: 'translator', output: { capabilities: ['translate'] }, resourceChanges: [{ resource: 'r' }] },
      ]);
    } finally {
      await client.stop();
    }
  });
}
