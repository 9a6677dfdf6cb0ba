import { until } from '#dev/rig';
import { sleep } from '#support';
import type { Commons } from './fixture.js';

export function arbitration(commons: Commons) {
  const { order, verdicts } = commons;

  it('go to the fuller chain, then the owner, then the earlier, and never from work under way', async () => {
    const holder = await commons.hold('holder', 'owned');
    const waiting = [
      ['a', { name: 'earlier' }],
      ['b', { name: 'later' }],
      ['keeper', { name: 'owner' }],
      ['b', { name: 'chain', via: ['c'] }],
    ] as const;
    for (const [index, [agent, payload]] of waiting.entries()) {
      await commons.send(agent, { ...payload, resources: [`own/${index}`, 'owned/file'] });
      await commons.deferred(index + 1);
    }
    expect(order()).toEqual(['holder']);
    holder.letGo();
    await commons.drained();

    expect(order()).toEqual(['holder', 'chain', 'owner', 'earlier', 'later']);
    const tokens = commons.visits.map(({ token }) => token);
    expect(tokens).toEqual([...new Set(tokens)].sort((a, b) => a - b));
    const ruled = await verdicts('owned/file');
    expect(ruled.map(({ claim, outcome, reason }) => `${claim.agent} ${outcome} ${reason}`)).toEqual([
      ...['a', 'b', 'keeper', 'c'].map((agent) => `${agent} deferred held`),
      ...['c granted chain', 'keeper granted owner', 'a granted earlier', 'b granted free'],
    ]);
    const events = await until('an event for each verdict', async () => {
      const found = await commons.api.list('/v1/events?eventType=CLAIM_VERDICT');
      return found.length === ruled.length && found;
    });
    expect(ruled).toEqual(expect.arrayContaining(events.map(({ payload }) => expect.objectContaining(payload))));
  });

  it('hold no slot while deferred, and can be foreseen', async () => {
    const { api } = commons;
    const holder = await commons.hold('holder4', [
      { resource: 'disk', amount: 7 },
      { resource: 'logs', mode: 'shared' },
    ]);
    const id = await commons.send('single', { resources: 'logs/a' });
    expect((await api.recordWhen(id, ({ waitingOn }) => waitingOn)).waitingOn).toMatchObject({
      reason: 'claim',
      target: 'logs/a',
    });
    expect((await api.ended(await commons.send('single', { resources: { resource: 'disk', amount: 3 } }))).status).toBe(
      'succeeded',
    );

    const input = [{ resource: 'disk', amount: 4 }, { resource: 'logs/a', mode: 'shared' }, 'elsewhere'];
    const expected = [
      { resource: 'disk', eventId: holder.id, state: 'held' },
      { resource: 'logs/a', eventId: id, agent: 'single', state: 'deferred' },
    ];
    expect(
      (await api.ended(await commons.send('asker', { method: 'conflicts', input }))).runs[0]!.output,
    ).toMatchObject(expected);
    expect((await api.post('/v1/claims/conflicts', { resources: input })).body.items).toMatchObject(expected);
    expect((await api.post('/v1/claims/conflicts', { resources: 'a/..' })).body).toMatchObject({
      status: 400,
      field: 'resource',
    });
    holder.letGo();
  });

  it('keep a crowd that wants several resources in any order apart, and let all of it through', async () => {
    const kinds = [['x', 'y'], ['y', 'x/1'], ['x/1'], ['x/2', 'z'], ['z', 'y']];
    const tasks = Array.from({ length: 30 }, (_, n) => ({ files: kinds[n % 5]!, amount: 3 + (n % 4) }));
    const inside = new Set<(typeof tasks)[number]>();
    const faults: string[] = [];
    commons.during = async ({ name }) => {
      const task = tasks[Number(name)]!;
      const taken = [...inside].flatMap(({ files }) => files);
      if (task.files.some((a) => taken.some((b) => a.startsWith(b) || b.startsWith(a))))
        faults.push(`${name} overlaps`);
      if ([...inside.add(task)].reduce((sum, { amount }) => sum + amount, 0) > 10) faults.push(`${name} overloads`);
      await sleep(15);
      inside.delete(task);
    };
    const ids = await commons.api.sendAll(
      tasks.map(({ files, amount }, n) => ({
        eventType: 'abc'[n % 3],
        payload: { name: String(n), resources: [...files, { resource: 'disk', amount }] },
      })),
    );
    for (const id of ids) expect((await commons.api.ended(id)).status).toBe('succeeded');
    expect([faults, commons.visits.length]).toEqual([[], 30]);
  });

  it('let all the readers in at once when a writer is done', async () => {
    const writer = await commons.hold('writer', 'book');
    const letGo = commons.block('reader');
    const payload = { name: 'reader', resources: { resource: 'book', mode: 'shared' } };
    await commons.api.sendAll(Array.from({ length: 30 }, () => ({ eventType: 'b', payload })));
    await commons.deferred(30);
    writer.letGo();
    await commons.visited('reader', 29);
    letGo();
  });

  it('end with their work, which a resumed run does not repeat', async () => {
    const letGo = commons.block('scoped after');
    const id = await commons.send('a', { name: 'scoped', resources: 'one', then: 'two', scoped: true });
    await commons.visited('scoped after');
    await commons.drained();
    letGo();
    expect((await commons.api.ended(id)).runs[0]!.output).toBe(commons.visits[0]!.token);
    expect(order()).toEqual(['scoped', 'scoped', 'scoped after']);
  });

  it('last through a suspension', async () => {
    await commons.send('a', { name: 'sleeper', resources: 'bed', awaits: 'morning' });
    const { token } = await until('the claim', async () => (await commons.claims('held'))[0]);
    await commons.send('b', { name: 'next', resources: 'bed' });
    await commons.deferred(1);
    await commons.api.send({ eventType: 'GO', bizKey: 'morning' });
    await commons.drained();
    expect(commons.visits).toMatchObject([{ name: 'sleeper', token }, { name: 'next' }]);
  });
}
