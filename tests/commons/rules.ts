import { until } from '#dev/rig';
import type { Commons } from './fixture.js';

/** What neither the bus nor a second router bears on. */
export function rules(commons: Commons) {
  const { order, verdicts } = commons;

  it('count only the prior events that the agent did not bring about', async () => {
    const { api } = commons;
    const { eventId: prior } = await api.run({
      eventType: 'asker',
      correlationId: 'case',
      payload: { method: 'query' },
    });
    await until(
      'it to be archived',
      async () => (await api.list('/v1/events?correlationId=case&status=succeeded')).length,
    );
    const holder = await commons.hold('holder2', 'doc');
    await commons.send('a', { resources: 'doc', via: ['a', 'b', 'c', 'a'], joins: 'case' });
    await commons.deferred(1);
    const root = await commons.send('b', { resources: 'doc', via: ['c'] }, { correlationId: 'case' });
    expect((await commons.deferred(2)).map(({ agent, chain }) => [agent, chain])).toEqual([
      ['a', []],
      ['c', [prior, root]],
    ]);
    holder.letGo();
  });

  it('cannot starve behind fuller chains', async () => {
    const holder = await commons.hold('holder3', 'busy');
    await commons.send('a', { name: 'weak', resources: 'busy' });
    await commons.deferred(1);
    for (let n = 0; n < 5; n++) await commons.send('b', { name: 'strong', resources: 'busy', via: ['c'] });
    await commons.deferred(6);
    holder.letGo();
    await commons.drained();
    expect(order().slice(1)).toEqual(['strong', 'strong', 'strong', 'weak', 'strong', 'strong']);
  });

  it('can be asked about in a bid, as can past failures', async () => {
    const bidOn = async (target: string) => {
      const { timeline, status } = await commons.api.ended(await commons.send('zip', { target, resources: target }));
      return [status, (timeline.find(({ kind }) => kind === 'bid')!.args as { reason?: string }).reason];
    };
    await commons.api.ended(await commons.send('diarist', { target: 'bids/broken' }));
    const holder = await commons.hold('holder5', 'bids/taken');
    expect(await bidOn('bids/taken')).toEqual(['dead', 'a has it']);
    holder.letGo();
    expect(await bidOn('bids/broken')).toEqual(['dead', 'attempt 1']);
    expect(await bidOn('bids/free')).toEqual(['succeeded', undefined]);
  });

  it('are deferred where a holder has only emitted what led to the sub-agent', async () => {
    const holder = await commons.hold('emitter', 'post', { emits: { child: { name: 'child', resources: 'post' } } });
    await commons.deferred(1);
    holder.letGo();
    await commons.visited('child');
    expect((await verdicts('post')).map(({ outcome }) => outcome)).toEqual(['deferred', 'granted']);
  });

  it('show no masked value that is part of a resource', async () => {
    const { api } = commons;
    const payload = { pin: 'Zq-94', resources: 'cards/Zq-94', scoped: true };
    const holder = await commons.hold('masked', payload.resources, { pin: payload.pin });
    const id = await commons.send('b', payload, { correlationId: 'masked' });
    await commons.deferred(1);
    const shown = [
      await commons.claims(),
      await api.recordWhen(id, ({ waitingOn }) => waitingOn),
      (await api.post('/v1/claims/conflicts', { resources: 'cards' })).body,
      await verdicts('cards/Zq-94'),
      await api.list(`/v1/memory/entries?eventId=${id}`),
      await until(
        'the event',
        async () => (await api.list('/v1/events?eventType=CLAIM_VERDICT&correlationId=masked'))[0],
      ),
    ];
    holder.letGo();
    shown.push(await api.ended(id));
    for (const text of shown.map((each) => JSON.stringify(each))) {
      expect(text).toContain('cards/[masked]');
      expect(text).not.toContain('Zq-94');
    }
  });

  it('are refused where a sub-agent would wait for its own parent', async () => {
    const { runs } = await commons.api.ended(
      await commons.send('a', { resources: 'nest', child: { resources: 'nest/egg' } }),
    );
    expect(runs[0]!.output).toMatchObject({ success: false, error: { code: 'CLAIM_DEADLOCK' } });
    expect((await verdicts('nest/egg')).at(-1)).toMatchObject({
      outcome: 'refused',
      reason: 'deadlock',
      rival: { agent: 'a' },
    });
  });
}
