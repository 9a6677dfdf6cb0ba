import { until, type Mode } from '#dev/rig';
import type { Commons } from './fixture.js';

export function faults(commons: Commons, mode: Mode) {
  it('end with a failed attempt, whose retry gets a higher token', async () => {
    commons.during = () => ({ fail: commons.visits.length === 1 });
    const { runs } = await commons.api.ended(await commons.send('a', { resources: 'retried', scoped: true }));
    const [first, second] = commons.visits;
    expect(second!.token).toBeGreaterThan(first!.token);
    expect(runs[0]).toMatchObject({ attempts: 2, output: second!.token });
  });

  it('end with a cancelled event, held or deferred', async () => {
    const holder = await commons.hold('doomed', 'cancelled');
    const waiter = await commons.send('b', { name: 'never', resources: 'cancelled' });
    await commons.deferred(1);
    await commons.api.post(`/v1/events/${waiter}/cancel`);
    await commons.deferred(0);
    await commons.send('b', { name: 'heir', resources: 'cancelled' });
    await commons.api.post(`/v1/events/${holder.id}/cancel`);
    await commons.visited('heir');
    holder.letGo();
    expect(commons.visits.map(({ name }) => name)).toEqual(['doomed', 'heir']);
  });

  it('do not stay with an agent that is paused', async () => {
    const { api } = commons;
    const holder = await commons.hold('first', 'paused');
    const paused = await commons.send('c', { resources: 'paused' });
    await commons.deferred(1);
    await api.post('/v1/agents/c/pause');
    const next = await commons.send('b', { resources: 'paused' });
    await commons.deferred(2);
    holder.letGo();
    expect((await api.ended(next)).status).toBe('succeeded');
    await api.post('/v1/agents/c/resume');
    expect((await api.ended(paused)).status).toBe('succeeded');
  });

  // It waits out two leases, and no part of it differs with Kafka.
  if (mode === 'embedded')
    it('do not stay with a remote agent that has gone away', async () => {
      const { api } = commons;
      const lease = () =>
        until('a task', async () => (await api.post('/v1/agents/far/leases', { waitMs: 1000 })).body.tasks[0]);
      const claim = ({ lease }: { lease: string }) =>
        api.post(`/v1/agents/far/leases/${lease}/ask`, { seq: 1, op: 'claim', input: 'far' });
      const id = await commons.send('far', {});
      await claim(await lease());
      const { token } = await until('the grant', async () => (await commons.claims('held'))[0]);

      expect((await api.ended(await commons.send('a', { resources: 'far' }))).runs[0]!.output).toBeGreaterThan(token);
      await api.post(`/v1/events/${id}/cancel`);
    });

  it('pass on when their holder is killed, and fence it out', async () => {
    const { install, api } = commons;
    const holder = await commons.hold('killed', 'fenced');
    const waiter = await commons.send('b', { name: 'waiter', resources: 'fenced' });
    await commons.deferred(1);
    const isHeld = async () => (await api.list(`/v1/claims?token=${holder.token}`)).length === 1;
    expect(await isHeld()).toBe(true);

    const victim = install.live().find(({ child }) => child.pid === holder.pid)!;
    await Promise.all([victim, ...install.live('router').slice(1)].map((replica) => replica.kill('SIGKILL')));
    holder.letGo();
    await install.add(mode === 'kafka' ? 'executor-host' : undefined);

    const records = await Promise.all([holder.id, waiter].map((id) => api.ended(id)));
    expect(records.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    const [first, second, third] = commons.visits;
    expect(commons.visits.map(({ name }) => name)).toEqual(['killed', 'waiter', 'killed']);
    expect([first!.token < second!.token, second!.token < third!.token, await isHeld()]).toEqual([true, true, false]);
  });
}
