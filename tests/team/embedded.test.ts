import { until } from '#dev/rig';
import { verifyCard } from '#team';
import { testAwards } from './awards.js';
import { testKill } from './kill.js';
import { awardsOf, bidsOf, many, Team } from './team.js';

describe('an embedded team', () => {
  const team = new Team('embedded');
  testAwards(team);

  it('signs cards that tell of real outcomes', async () => {
    await team.api.run({ eventType: 'archive', payload: { file: 'z.txt' } });
    const { publicKey } = (await team.api.get('/v1/directory/key')).body;
    const { items } = (await team.api.get('/v1/directory?role=documents&capability=compress&resource=docs/x')).body;
    expect(items).toMatchObject([
      {
        agent: 'archivist',
        status: 'up',
        room: 4,
        freeResources: ['docs'],
        record: { archive: { successRate: 1 }, restore: { recentTasks: 0, successRate: null } },
      },
    ]);
    expect(verifyCard(items[0], publicKey)).toBe(true);
    expect(verifyCard({ ...items[0], room: 5 }, publicKey)).toBe(false);
    expect((await team.api.get('/v1/directory?hasRoom=maybe')).status).toBe(400);
    expect(await team.cli('directory', '--resource', 'docs')).toMatch(/archivist +documents +up +0\/4/);
  });

  it('rotates ties', async () => {
    const winners = [];
    for (const event of many(6, 'rotate')) winners.push((await team.api.run(event)).runs[0].agent);
    expect(winners).toEqual(['twin-a', 'twin-b', 'twin-c', 'twin-a', 'twin-b', 'twin-c']);
  });

  it('offers a failed task to another, and gives a failing agent under a tenth', async () => {
    const records = await team.runAll(many(200, 'sort'));
    const retried = records.filter(({ runs }) => runs.length > 1);
    expect(records.every(({ status }) => status === 'succeeded')).toBe(true);
    expect(retried.length).toBeGreaterThan(2);
    expect(retried.length).toBeLessThan(20);
    expect(retried.map(awardsOf)).toEqual(retried.map(() => ['broken failed', 'steady succeeded']));
    expect((await team.cardOf('broken')).record.sort).toMatchObject({ successRate: 0, standing: 'failing' });
    const { reasons } = (await team.api.get('/v1/memory/failures?action=sort')).body;
    expect(reasons).toMatchObject([{ reason: 'EXECUTOR_FAILED: The disk is full.', count: retried.length }]);
  });

  it('replays that history under other weights', async () => {
    const { items } = JSON.parse(await team.cli('simulate', '--capability', 'sort', '--weights', 'load=2', '--json'));
    expect(items).toMatchObject([0.3, 2].map((load) => ({ weights: { load }, tasks: 200, completionRate: 1 })));
    expect(items[0].firstTryRate).toBeLessThan(1);
  });

  it('offers another the task that its winner has no right to do', async () => {
    const [refund, barred] = await team.runAll([{ eventType: 'refund' }, { eventType: 'barred' }]);
    expect(awardsOf(refund)).toEqual(['outsider failed', 'cashier succeeded']);
    expect(awardsOf(barred)).toEqual(['outsider failed', ' dead']);
    expect(barred.error).toMatchObject({ code: 'TOOL_FORBIDDEN' });
  });

  it("keeps a tool's saved result from a later winner that may not call it", async () => {
    const record = await team.api.run({ eventType: 'audit' });
    expect(awardsOf(record)).toEqual(['auditor failed', 'intern succeeded']);
    expect(record.runs[1].output).toMatchObject({ success: false, error: { code: 'TOOL_FORBIDDEN' } });
  });

  it('waits for a paused tool that no bidder declares', async () => {
    await team.api.post('/v1/tools/refund/pause');
    const isHeld = ({ waitingOn }) => waitingOn?.reason === 'tool';
    const id = await until('the proxy to know of the pause', async () => {
      const sent = await team.api.send({ eventType: 'refund' });
      return (
        isHeld(
          (await team.api.recordWhen(
            sent,
            (record) => isHeld(record as never) || record.status === 'succeeded',
          )) as never,
        ) && sent
      );
    });
    expect(awardsOf(await team.api.record(id)).filter((award) => award.startsWith('cashier'))).toEqual([
      'cashier released',
      'cashier released',
    ]);
    await team.api.post('/v1/tools/refund/resume');
    expect(awardsOf(await team.api.ended(id)).at(-1)).toBe('cashier succeeded');
  });

  it('makes a dead letter of a task that every winner fails, and offers a replay afresh', async () => {
    const record = await team.api.run({ eventType: 'doomed' });
    expect(awardsOf(record)).toEqual(['broken failed', 'broken failed', 'broken dead']);
    await team.api.post('/v1/dead-letters/replay', { eventIds: [record.eventId] });
    const replayed = await team.api.recordWhen(record.eventId, ({ replays, status }) => replays && status === 'dead');
    expect(replayed.runs.map(({ attempts }) => attempts)).toEqual([1, 1, 1, 1, 1, 1]);
  });

  it('lets a hook ask what has failed before and what it would conflict with', async () => {
    const failed = await team.api.run({ eventType: 'edit', payload: { file: 'a' } });
    expect(bidsOf(failed)).toMatchObject([
      { status: 'won' },
      { status: 'declined', args: { reason: 'EXECUTOR_FAILED: It is locked.' } },
    ]);
    const holder = await team.api.send({ eventType: 'edit', payload: { file: 'b', hold: true } });
    await until('the claim', async () => (await team.cardOf('careful')).freeResources.length === 0);
    const [bid] = bidsOf(await team.api.run({ eventType: 'edit', payload: { file: 'b' } }));
    expect(bid).toMatchObject({ status: 'declined', args: { reason: 'careful has it', factors: { resources: 0.5 } } });
    await team.api.post(`/v1/events/${holder}/cancel`);
    await until('the release', async () => (await team.cardOf('careful')).freeResources.length === 1);
    expect((await team.cardOf('careful')).record.edit.recentTasks).toBe(1);
  });

  it('hides masked values in reasons and in what is remembered', async () => {
    const payload = { pin: '90210', file: 'Wrong: 90210' };
    const [declined, , archived] = await team.runAll(
      ['choose', 'doomed', 'archive'].map((eventType) => ({ eventType, payload })),
    );
    for (const path of [
      `/v1/negotiations?eventId=${declined.eventId}`,
      `/v1/events/${archived.eventId}`,
      '/v1/memory/failures?action=doomed',
      `/v1/negotiations?eventId=${archived.eventId}`,
      '/v1/memory/entries?action=archive',
    ]) {
      const { text } = await team.api.get(path);
      expect(text).toContain('Wrong: [masked]');
      expect(text).not.toContain('Wrong: 90210');
    }
  });

  it('leaves out a bidder that never answers', async () => {
    const [heard, unheard] = await team.runAll([{ eventType: 'listen' }, { eventType: 'silence' }]);
    expect(bidsOf(heard).map(({ agent, status }) => `${agent} ${status}`)).toEqual(['mute silent', 'keen won']);
    expect(unheard).toMatchObject({ status: 'dead', error: { code: 'NO_TAKER' } });
    expect(awardsOf(await team.api.run({ eventType: 'listen' }))).toEqual(['keen succeeded']);
  });

  testKill(team);
});
