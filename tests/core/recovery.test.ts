import { openKafkaClient } from '#bus';
import { MODES, Program, reach, ROOT, TIERS, until, writeProject } from '#dev/rig';
import { Fixture } from './fixture.js';

const running = (f: Fixture, id: string) => f.api.recordWhen(id, ({ runs }) => runs[0]?.status === 'running');

describe.each(MODES)('a restart, %s', (mode) => {
  const f = new Fixture();
  beforeAll(() => f.start(mode), 120_000);
  afterEach(() => f.reset());
  afterAll(() => f.close());

  it('after kill -9 under load loses no accepted event, repeats no write, and forgets no business key', async () => {
    const before = await f.api.run({ eventType: 'plain', bizKey: 'before' });
    const sleeper = await f.api.send({ eventType: 'scripted', payload: { script: 'steps', id: 'sleeper', ms: 2500 } });
    await f.api.recordWhen(sleeper, ({ waitingOn, status }) => waitingOn?.reason === 'sleep' || status === 'succeeded');
    const accepted = new Map<string, string>();
    const senders = Array.from({ length: 8 }, async (_, sender) => {
      for (let n = 0; n < 2000; n++) {
        const id = `load ${sender}.${n}`;
        const eventId = await f.api
          .send({
            eventType: 'write',
            bizKey: id,
            correlationId: 'load',
            payload: { id, toolId: n % 2 ? 'write' : 'safe-write' },
          })
          .catch(() => undefined);
        if (!eventId) return;
        accepted.set(eventId, id);
      }
    });
    await until('writes to be under way', () => f.service.at('/write').length > 100);
    await f.install.killAll('SIGKILL');
    await Promise.all(senders);
    await f.install.startAll();

    const records = await until(
      'every accepted event to end',
      async () => {
        const ended = (await f.api.list('/v1/events?correlationId=load')).filter(
          ({ eventId, status }) => accepted.has(eventId) && !/running|waiting/.test(status),
        );
        return ended.length === accepted.size && ended;
      },
      90_000,
    );
    for (const { status, payload, error } of records) {
      const hits = f.hits(payload!.id as string, `/${payload!.toolId}`);
      if (payload!.toolId === 'safe-write')
        expect([status, new Set(hits.map(({ headers }) => headers['idempotency-key'])).size]).toEqual(['succeeded', 1]);
      else if (status === 'succeeded') expect(hits).toHaveLength(1);
      else expect([status, error!.code, hits.length <= 1]).toEqual(['manual', 'OUTCOME_UNKNOWN', true]);
    }
    expect((await f.api.ended(sleeper)).status).toBe('succeeded');
    expect(f.hits('sleeper', '/step')).toHaveLength(1);
    expect((await f.api.run({ eventType: 'plain', bizKey: 'before' })).duplicateOf).toBe(before.eventId);
  }, 180_000);

  it('after SIGTERM has finished the runs under way, and dead-lettered nothing', async () => {
    const release = f.hold('drained');
    const ids = await f.api.sendAll([0, 1, 2].map((n) => ({ eventType: 'narrow', payload: { id: 'drained', n } })));
    await f.reached('drained');
    const exits = f.install.live().map((replica) => replica.kill('SIGTERM'));
    await f.install.live('executor-host')[0].printed(/Stopping/);
    release();
    expect(await Promise.all(exits)).toEqual(exits.map(() => 0));
    await f.install.startAll();
    for (const id of ids) expect((await f.api.ended(id)).runs).toMatchObject([{ status: 'succeeded', attempts: 1 }]);
    expect(f.hits('drained', '/aborted')).toEqual([]);
  }, 120_000);

  if (mode === 'embedded') {
    it('is refused while another process has the data folder', async () => {
      const { code, stderr } = await reach(['start', '--dir', f.install.dir, '--data', f.install.data, '--port', '0']);
      expect([code, stderr]).toEqual([1, expect.stringContaining(String(f.install.live()[0].pid))]);
    });
  }
});

describe('separate tiers on Kafka', () => {
  const f = new Fixture();
  beforeAll(() => f.create('kafka'));
  afterEach(() => f.reset());
  afterAll(() => f.close());

  it('start in any order, and spend no attempt on a tier that is not there yet', async () => {
    await f.install.add('gateway');
    const id = await f.api.send({ eventType: 'write', payload: { id: 'early' } });
    expect(await f.api.record(id)).toMatchObject({ status: 'accepted', timeline: [{ endedAt: null }] });
    await f.install.add('router');
    await f.api.recordWhen(id, ({ waitingOn }) => waitingOn?.reason === 'agent');
    await f.install.add('executor-host');
    await f.api.recordWhen(id, ({ timeline }) =>
      timeline.some(({ kind, endedAt }) => kind === 'run' && endedAt === null),
    );
    await f.install.add('tool-proxy');
    expect((await f.api.ended(id)).runs).toMatchObject([{ status: 'succeeded', attempts: 1 }]);
    expect(f.install.live().map(({ tier }) => tier)).toEqual([...TIERS]);
  }, 120_000);

  it('set aside a record that cannot be decoded, with its bytes, and move on', async () => {
    const producer = (
      await openKafkaClient({ brokers: process.env.TEST_KAFKA_BROKERS!.split(','), logLevel: 0 })
    ).producer();
    await producer.connect();
    const value = Buffer.from([0xff, 0x00, 0x7b]);
    const topics = ['events', 'tasks.first.normal', 'outcomes', 'parked'];
    for (const topic of topics)
      await producer.send({
        topic: `${f.install.namespace}.${topic}`,
        messages: [0, 1].map((partition) => ({ partition, value })),
      });
    await producer.disconnect();
    const letters = await until('the dead letters', async () => {
      const found = await f.api.list('/v1/dead-letters?code=UNDECODABLE');
      return found.length === 8 && found;
    });
    expect(new Set(letters.map(({ payload }) => `${payload!.topic} ${payload!.base64}`))).toEqual(
      new Set(topics.map((topic) => `${topic} ${value.toString('base64')}`)),
    );
    for (let n = 0; n < 6; n++) expect((await f.api.run({ eventType: 'plain' })).status).toBe('succeeded');
  });

  it("hold the work of an agent hosted elsewhere until its team's service starts", async () => {
    const id = await f.api.send({ eventType: 'elsewhere', payload: { id: 'theirs' } });
    expect(await f.api.recordWhen(id, ({ status }) => status === 'waiting')).toMatchObject({
      waitingOn: { reason: 'agent', target: 'elsewhere' },
      runs: [{ attempts: 0 }],
    });
    const source = `
      import { ReachClient } from ${JSON.stringify(`${ROOT}/dist/libs/sdk/src/index.js`)};
      const client = new ReachClient({ configPath: ${JSON.stringify(`${f.install.dir}/reach.config.json`)} });
      client.registerExecutor({ name: 'elsewhere', handle: async ({ payload }) => ({ success: true, output: (await ReachClient.callTool('write', payload)).success }) });
      process.once('SIGTERM', () => client.stop());
      await client.start();`;
    const service = new Program([`${writeProject({ 'service.mjs': source }, f.install.data)}/service.mjs`], {
      env: { ...f.install.env, REACH_DATABASE_URL: undefined },
    });
    expect((await f.api.ended(id)).runs).toMatchObject([{ status: 'succeeded', attempts: 1, output: true }]);
    expect(await service.kill('SIGTERM')).toBe(0);
  });

  it('keep one copy of a long run through scale-up and scale-down', async () => {
    const release = f.hold('long');
    const id = await f.api.send({ eventType: 'plain', payload: { id: 'long' } });
    await running(f, id);
    const [first] = f.install.live('executor-host');
    await f.install.add('executor-host');
    const exit = first.kill('SIGTERM');
    const since = Date.now();
    await until(
      'two leases to pass',
      async () => (await f.api.run({ eventType: 'plain' })) && Date.now() > since + 6000,
    );
    expect(first.hasExited).toBe(false);
    release();
    expect((await f.api.ended(id)).runs).toMatchObject([{ status: 'succeeded', attempts: 1 }]);
    expect([await exit, f.hits('long').length]).toEqual([0, 1]);
  }, 120_000);

  it("give a frozen host's run to another, and refuse its write when it wakes", async () => {
    let calls = 0;
    const release = f.hold('frozen', () => ++calls === 1);
    const id = await f.api.send({ eventType: 'scripted', payload: { script: 'relayThenWrite', id: 'frozen' } });
    await Promise.all([running(f, id), f.reached('frozen')]);
    const [frozen] = f.install.live('executor-host');
    frozen.signal('SIGSTOP');
    release();
    await f.install.add('executor-host');
    const record = await f.api.ended(id, 60_000);
    expect(record.runs).toMatchObject([{ status: 'succeeded', attempts: 1 }]);
    expect(record.timeline.filter(({ kind }) => kind === 'run').map(({ status }) => status)).toEqual([
      'lost',
      'succeeded',
    ]);
    frozen.signal('SIGCONT');
    await f.reached('frozen', 1, '/aborted');
    expect(await frozen.kill('SIGTERM')).toBe(0);
    expect(f.hits('frozen', '/write')).toHaveLength(1);
  }, 120_000);

  it("time a delay by the ledger's clock when a router's is an hour fast", async () => {
    await f.install.live('router')[0].kill('SIGTERM');
    const skew = 'data:text/javascript,const%20now=Date.now;Date.now=()=>now()%2B3600000';
    await f.install.add('router', { env: { NODE_OPTIONS: `--import=${skew}` } });
    const deliverAt = Date.now() + 1500;
    await f.api.run({ eventType: 'plain', deliverAt, payload: { id: 'skewed' } });
    expect(f.hits('skewed')[0].at).toBeGreaterThanOrEqual(deliverAt);
  }, 120_000);
});
