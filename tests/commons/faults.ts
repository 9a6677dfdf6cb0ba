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

  /** A remote agent claims and is never heard of again. */
  async function goAway() {
    const { api } = commons;
    const id = await commons.send('far', {});
    const { lease } = await until(
      'a task',
      async () => (await api.post('/v1/agents/far/leases', { waitMs: 1000 })).body.tasks[0],
    );
    await api.post(`/v1/agents/far/leases/${lease}/ask`, { seq: 1, op: 'claim', input: 'far' });
    const { token } = await until('the grant', async () => (await commons.claims('held'))[0]);
    return { id, token };
  }

  // Each of the two takes leases to be noticed, so they share the wait.
  it('pass on from a holder that is killed along with a router, and from one that has gone away', async () => {
    const { install, api } = commons;
    const gone = await goAway();
    const holder = await commons.hold('killed', 'fenced');
    const waiter = await commons.send('b', { name: 'waiter', resources: 'fenced' });
    await commons.deferred(1);
    const isHeld = async () => (await api.list(`/v1/claims?token=${holder.token}`)).length === 1;
    expect(await isHeld()).toBe(true);

    const victim = install.live().find(({ child }) => child.pid === holder.pid)!;
    await victim.kill('SIGKILL');
    holder.letGo();
    if (mode === 'embedded') await install.add();

    const records = await Promise.all([holder.id, waiter].map((id) => api.ended(id)));
    expect(records.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    const [first, second, third] = commons.visits;
    expect(commons.visits.map(({ name }) => name)).toEqual(['killed', 'waiter', 'killed']);
    expect([first!.token < second!.token, second!.token < third!.token, await isHeld()]).toEqual([true, true, false]);

    expect((await api.ended(await commons.send('a', { resources: 'far' }))).runs[0]!.output).toBeGreaterThan(
      gone.token,
    );
    await api.post(`/v1/events/${gone.id}/cancel`);
  });
}
