import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '#dev/rig';
import { awardsOf, bidsOf, type Team } from './team.js';

/** It must come last in its file. */
export function testKill(team: Team) {
  it('loses and repeats nothing when a winner is killed, and the routers in the middle of a round', async () => {
    await team.api.post('/v1/agents/heir/pause');
    const alone = async () =>
      bidsOf(await team.api.run({ eventType: 'survive' })).every(({ agent }) => agent === 'mortal');
    await until('both routers to know of the pause', async () => (await alone()) && (await alone()));
    const event = { eventType: 'survive', payload: { pid: team.mortalHost.child.pid } };
    const running = await team.api.send(event);
    await team.api.recordWhen(running, ({ runs }) => runs[0]?.agent === 'mortal' && runs[0].status === 'running');
    const queued = await team.api.send(event);
    await team.api.recordWhen(queued, ({ runs }) => runs[0]?.agent === 'mortal');
    await team.api.post('/v1/agents/heir/resume');
    const [asked, go, tally] = ['asked', 'go', 'pondered'].map((name) => join(team.install.data, name));
    const pondered = await team.api.send({ eventType: 'ponder', payload: { asked, go, tally } });
    await until('the round', () => existsSync(asked));
    await Promise.all([team.mortalHost, ...team.install.live('router')].map((replica) => replica.kill('SIGKILL')));
    writeFileSync(go, '');
    await team.install.add(team.mode === 'embedded' ? undefined : 'router');
    const lonely = await team.api.send({ eventType: 'lonely' });

    expect(awardsOf(await team.api.ended(running))).toEqual(['mortal lost', 'heir succeeded']);
    // An embedded install comes back with the winner in it, which then starts what it had queued.
    const expected = team.mode === 'embedded' ? ['mortal succeeded'] : ['mortal lost', 'heir succeeded'];
    expect(awardsOf(await team.api.ended(queued))).toEqual(expected);
    expect((await team.cardOf('mortal')).record.survive.successRate).toBeLessThan(1);
    expect(awardsOf(await team.api.ended(pondered))).toEqual(['ponderer succeeded']);
    expect(readFileSync(tally, 'utf8')).toBe(`${pondered}\n`);
    // Its one attempt is not spent on an invitation to a dead host.
    if (team.mode === 'kafka') {
      const routed = await team.api.recordWhen(lonely, ({ waitingOn, error }) => waitingOn ?? error);
      expect(routed).toMatchObject({ waitingOn: { reason: 'bids' } });
    }
  });
}
