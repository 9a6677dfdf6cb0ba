import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Downstream, Install, MODES, reach, until, type Api } from '#dev/rig';
import { ReachClient } from '#sdk';
import { verifyCard } from '#team';

const AGENTS = readFileSync(join(__dirname, 'project/executors/agents.mjs'), 'utf8');
const CROWD = [1, 2, 3, 4, 5, 6, 7, 8].map((number) => `crowd-${number}`);
const OTHERS =
  'twin-a twin-b twin-c steady broken mute keen picky archivist temp till-a till-b careful heir ponderer outsider cashier boss'.split(
    ' ',
  );
const CAPABILITIES = 'crowd rotate sort doomed listen choose charge refund barred survive translate'.split(' ');

const route = (eventType, target, maxAttempts = 3) => ({
  routeId: eventType,
  matchWhen: { eventType },
  targets: [target],
  retry: { maxAttempts, backoffBaseMs: 10 },
});

const project = {
  'executors/agents.mjs': AGENTS,
  'reach.config.json': {
    partitions: 2,
    executorThreads: 1,
    leaseMs: 3000,
    mask: ['pin'],
    agents: { translator: { remote: true, concurrency: 2, profile: { capabilities: ['translate'] } } },
  },
  'routes.json': {
    routes: [
      ...CAPABILITIES.map((capability) => route(capability, { capability })),
      ...['silence', 'lonely'].map((capability) => route(capability, { capability }, 1)),
      route('ponder', { capability: 'ponder' }, 20),
      route('unheard', { capability: 'unheard' }),
      route('archive', { capability: 'archive', resources: ['docs/${payload.file}'], expectedMs: 5000 }),
      route('edit', { capability: 'edit', resources: ['drafts/${payload.file}'] }, 2),
      route('boss', { agent: 'boss' }),
    ],
  },
  'tools.json': {
    tools: [
      { toolId: 'charge', type: 'http', method: 'POST', endpoint: '${env.TILL_URL}/charges' },
      { toolId: 'refund', type: 'http', method: 'POST', endpoint: '${env.TILL_URL}/refunds', agents: ['cashier'] },
    ],
  },
};

const bidsOf = ({ timeline }) => timeline.filter(({ kind }) => kind === 'bid');
const awardsOf = ({ runs }) => runs.map(({ agent, status }) => `${agent} ${status}`);
const many = (count, eventType, payload = {}) => Array.from({ length: count }, () => ({ eventType, payload }));

describe.each(MODES)('a team, %s', (mode) => {
  let install: Install;
  let api: Api;
  let till: Downstream;
  let mortalHost;
  const cardOf = async (agent) => (await api.get(`/v1/directory?agent=${agent}`)).body.items[0];
  const runAll = async (events) => {
    const records = [];
    for (const id of await api.sendAll(events)) records.push(await api.ended(id));
    return records;
  };
  const cli = async (...args) => (await reach([...args, '--url', api.url, '--key', api.key])).stdout;

  beforeAll(async () => {
    till = await Downstream.start();
    install = await Install.create({ mode, project, env: { TILL_URL: till.url } });
    api = install.api;
    const host = (agents) => install.add('executor-host', { args: ['--agents', agents.join(',')] });
    const tiers = () => (['gateway', 'router', 'router', 'tool-proxy'] as const).map((tier) => install.add(tier));
    [mortalHost] = await Promise.all(
      mode === 'embedded' ? [install.add()] : [host(['mortal']), host([...CROWD, ...OTHERS]), ...tiers()],
    );
    await until('every card', async () => {
      const { items } = (await api.get('/v1/directory?hasRoom=true')).body;
      return items.length === CROWD.length + OTHERS.length;
    });
  }, 120_000);
  afterAll(async () => {
    await install.close();
    till.close();
  });

  it('gives a task to the owner of its resource, shows every bid and remembers it all', async () => {
    const record = await api.run({ eventType: 'archive', payload: { file: 'a.txt' } });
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
    expect(await api.list(`/v1/negotiations?eventId=${record.eventId}`)).toMatchObject([
      { offer: 1, award: { agent: 'archivist', why: 'best' }, outcome: { status: 'succeeded' } },
    ]);
    const remembered = await api.list<{ kind: string }>('/v1/memory/entries?target=docs/a.txt&agent=archivist');
    expect(remembered.map(({ kind }) => kind)).toEqual(['completion', 'change', 'acceptance', 'decision']);
  });

  it('signs cards that tell of real outcomes', async () => {
    const { publicKey } = (await api.get('/v1/directory/key')).body;
    const { items } = (await api.get('/v1/directory?role=documents&capability=compress&resource=docs/x')).body;
    expect(items).toMatchObject([
      {
        agent: 'archivist',
        status: 'up',
        room: 4,
        freeResources: ['docs'],
        record: { archive: { recentTasks: 1, successRate: 1 }, compress: { recentTasks: 0, successRate: null } },
      },
    ]);
    expect(verifyCard(items[0], publicKey)).toBe(true);
    expect(verifyCard({ ...items[0], room: 5 }, publicKey)).toBe(false);
    expect((await api.get('/v1/directory?hasRoom=maybe')).status).toBe(400);
    expect(await cli('directory', '--resource', 'docs')).toMatch(/archivist +documents +up +0\/4/);
  });

  it('delegates, and lets only the delegator rate the work, once', async () => {
    const task = { capabilities: ['archive', 'compress'], resources: ['docs/b.txt'] };
    const { output: first } = (await api.run({ eventType: 'boss', payload: { task } })).runs[0] as never;
    expect(first).toMatchObject({
      owners: ['archivist'],
      result: { success: true, agent: 'archivist', output: task, resourceChanges: [{ resource: 'docs/b.txt' }] },
    });
    const second = await api.run({ eventType: 'boss', payload: { task, othersTask: first['result']['taskId'] } });
    expect(second.runs[0].output).toMatchObject({ refusal: 'INVALID_ARGUMENTS' });
    expect((await cardOf('archivist')).record.compress).toMatchObject({ rating: 0.8, ratings: 1.98 });
    const refused = await api.run({ eventType: 'boss', payload: { task: { capabilities: [] } } });
    expect(refused.runs[0].output).toMatchObject({ result: { error: { field: 'capabilities' } } });
  });

  it('awards each task of a burst once, in shared rounds of at most five', async () => {
    const tally = join(install.data, 'tally');
    const records = await runAll(many(60, 'crowd', { tally }));
    expect(records.map(({ runs }) => runs.map(({ status }) => status))).toEqual(Array(60).fill(['succeeded']));
    expect(readFileSync(tally, 'utf8').trim().split('\n').sort()).toEqual(records.map(({ eventId }) => eventId).sort());
    expect(Math.max(...records.map((record) => bidsOf(record).length))).toBe(5);
    const counts = (await api.get('/v1/negotiations/summary?capability=crowd')).body;
    expect(counts.awards).toBe(60);
    expect(counts.ifBroadcast).toBe(8 * counts.offers);
    expect(counts.rounds).toBeLessThan(60);
    expect(counts.invitations).toBeLessThan(counts.ifUnmerged);
    expect(counts.ifUnmerged).toBeLessThan(counts.ifUncapped);
  });

  it('rotates ties', async () => {
    const winners = [];
    for (const event of many(6, 'rotate')) winners.push((await api.run(event)).runs[0].agent);
    expect(winners).toEqual(['twin-a', 'twin-b', 'twin-c', 'twin-a', 'twin-b', 'twin-c']);
  });

  it('offers a failed task to another, and gives a failing agent under a tenth', async () => {
    const records = await runAll(many(200, 'sort'));
    const retried = records.filter(({ runs }) => runs.length > 1);
    expect(records.every(({ status }) => status === 'succeeded')).toBe(true);
    expect(retried.length).toBeGreaterThan(2);
    expect(retried.length).toBeLessThan(20);
    expect(retried.map(awardsOf)).toEqual(retried.map(() => ['broken failed', 'steady succeeded']));
    expect((await cardOf('broken')).record.sort).toMatchObject({ successRate: 0, standing: 'failing' });
    const { reasons } = (await api.get('/v1/memory/failures?action=sort')).body;
    expect(reasons).toMatchObject([{ reason: 'EXECUTOR_FAILED: The disk is full.', count: retried.length }]);
  });

  it('replays that history under other weights', async () => {
    const { items } = JSON.parse(await cli('simulate', '--capability', 'sort', '--weights', 'load=2', '--json'));
    expect(items).toMatchObject([0.3, 2].map((load) => ({ weights: { load }, tasks: 200, completionRate: 1 })));
    expect(items[0].firstTryRate).toBeLessThan(1);
  });

  it('does not let a second winner repeat the write of the first', async () => {
    expect(awardsOf(await api.run({ eventType: 'charge' }))).toEqual(['till-a failed', 'till-b succeeded']);
    expect(till.at('/charges')).toHaveLength(1);
  });

  it('offers another the task that its winner has no right to do', async () => {
    const [refund, barred] = await runAll([{ eventType: 'refund' }, { eventType: 'barred' }]);
    expect(awardsOf(refund)).toEqual(['outsider failed', 'cashier succeeded']);
    expect(awardsOf(barred)).toEqual(['outsider failed', ' dead']);
    expect(barred.error).toMatchObject({ code: 'TOOL_FORBIDDEN' });
  });

  it('waits for a paused tool that no bidder declares', async () => {
    await api.post('/v1/tools/refund/pause');
    const isHeld = ({ waitingOn }) => waitingOn?.reason === 'tool';
    const id = await until('the proxy to know of the pause', async () => {
      const sent = await api.send({ eventType: 'refund' });
      return (
        isHeld(
          (await api.recordWhen(sent, (record) => isHeld(record as never) || record.status === 'succeeded')) as never,
        ) && sent
      );
    });
    await api.post('/v1/tools/refund/resume');
    expect(awardsOf(await api.ended(id)).filter((award) => award.startsWith('cashier'))).toEqual([
      'cashier released',
      'cashier released',
      'cashier succeeded',
    ]);
  });

  it('makes a dead letter of a task that every winner fails, and offers a replay afresh', async () => {
    const record = await api.run({ eventType: 'doomed' });
    expect(awardsOf(record)).toEqual(['broken failed', 'broken failed', 'broken dead']);
    await api.post('/v1/dead-letters/replay', { eventIds: [record.eventId] });
    const replayed = await api.recordWhen(record.eventId, ({ replays, status }) => replays && status === 'dead');
    expect(replayed.runs.map(({ attempts }) => attempts)).toEqual([1, 1, 1, 1, 1, 1]);
  });

  it('asks the hook about each task, and makes a dead letter where there is no taker', async () => {
    const payloads = [{ wanted: true }, {}, { emit: true }];
    const [wanted, unwanted, writing] = await runAll(payloads.map((payload) => ({ eventType: 'choose', payload })));
    expect(awardsOf(wanted)).toEqual(['picky succeeded']);
    expect(unwanted).toMatchObject({ status: 'dead', error: { code: 'NO_TAKER' } });
    expect(bidsOf(unwanted)).toMatchObject(
      Array(3).fill({ status: 'declined', args: { reason: 'picky does not want it' } }),
    );
    expect(bidsOf(writing)[0].args.reason).toMatch(/only look things up/);
    expect((await api.run({ eventType: 'unheard' })).error).toMatchObject({ message: 'No agent can do "unheard".' });
  });

  it('lets a hook ask what has failed before and what it would conflict with', async () => {
    const failed = await api.run({ eventType: 'edit', payload: { file: 'a' } });
    expect(bidsOf(failed)).toMatchObject([
      { status: 'won' },
      { status: 'declined', args: { reason: 'EXECUTOR_FAILED: It is locked.' } },
    ]);
    const holder = await api.send({ eventType: 'edit', payload: { file: 'b', hold: true } });
    await until('the claim', async () => (await cardOf('careful')).freeResources.length === 0);
    const [bid] = bidsOf(await api.run({ eventType: 'edit', payload: { file: 'b' } }));
    expect(bid).toMatchObject({ status: 'declined', args: { reason: 'careful has it', factors: { resources: 0.5 } } });
    await api.post(`/v1/events/${holder}/cancel`);
    await until('the release', async () => (await cardOf('careful')).freeResources.length === 1);
    expect((await cardOf('careful')).record.edit.recentTasks).toBe(1);
  });

  it('hides masked values in reasons and in what is remembered', async () => {
    const payload = { pin: '90210', file: 'c.txt' };
    const [declined] = await runAll(['choose', 'doomed', 'archive'].map((eventType) => ({ eventType, payload })));
    for (const path of [
      `/v1/negotiations?eventId=${declined.eventId}`,
      '/v1/memory/failures?action=doomed',
      '/v1/memory/entries?target=docs/c.txt',
    ]) {
      const { text } = await api.get(path);
      expect(text).toContain('Wrong: [masked]');
      expect(text).not.toContain('Wrong: 90210');
    }
  });

  it('keeps the order of an orderKey, whoever wins', async () => {
    const tally = join(install.data, 'ordered');
    const records = await runAll(many(6, 'rotate', { tally }).map((event) => ({ ...event, orderKey: 'k' })));
    expect(readFileSync(tally, 'utf8').trim().split('\n')).toEqual(records.map(({ eventId }) => eventId));
    expect(new Set(records.map(({ runs }) => runs[0].agent)).size).toBe(3);
  });

  it('leaves out a bidder that never answers', async () => {
    const [heard, unheard] = await runAll([{ eventType: 'listen' }, { eventType: 'silence' }]);
    expect(bidsOf(heard).map(({ agent, status }) => `${agent} ${status}`)).toEqual(['mute silent', 'keen won']);
    expect(unheard).toMatchObject({ status: 'dead', error: { code: 'NO_TAKER' } });
    expect(awardsOf(await api.run({ eventType: 'listen' }))).toEqual(['keen succeeded']);
  });

  it('bids for a remote agent by the profile in the config', async () => {
    const handle = async (_event, { task }) => ({
      success: true,
      output: task,
      resourceChanges: [{ resource: 'r', change: 'read' }],
    });
    const clientOf = (executor) => {
      const client = new ReachClient({ url: api.url, apiKey: api.key });
      client.registerExecutor({ name: 'translator', handle, ...executor });
      return client;
    };
    await expect(clientOf({ bid: () => false }).start()).rejects.toThrow(/the gateway bids for a remote agent/);
    const client = clientOf({});
    await client.start();
    try {
      await until('its card', async () => (await cardOf('translator'))?.room === 2);
      expect((await api.run({ eventType: 'translate' })).runs).toMatchObject([
        { agent: 'translator', output: { capabilities: ['translate'] }, resourceChanges: [{ resource: 'r' }] },
      ]);
    } finally {
      await client.stop();
    }
  });

  it('loses and repeats nothing when a winner is killed, and the routers in the middle of a round', async () => {
    await api.post('/v1/agents/heir/pause');
    const alone = async () => bidsOf(await api.run({ eventType: 'survive' })).every(({ agent }) => agent === 'mortal');
    await until('both routers to know of the pause', async () => (await alone()) && (await alone()));
    const event = { eventType: 'survive', payload: { pid: mortalHost.child.pid } };
    const running = await api.send(event);
    await api.recordWhen(running, ({ runs }) => runs[0]?.agent === 'mortal' && runs[0].status === 'running');
    const queued = await api.send(event);
    await api.recordWhen(queued, ({ runs }) => runs[0]?.agent === 'mortal');
    await api.post('/v1/agents/heir/resume');
    const [asked, go, tally] = ['asked', 'go', 'pondered'].map((name) => join(install.data, name));
    const pondered = await api.send({ eventType: 'ponder', payload: { asked, go, tally } });
    await until('the round', () => existsSync(asked));
    await Promise.all([mortalHost, ...install.live('router')].map((replica) => replica.kill('SIGKILL')));
    writeFileSync(go, '');
    await install.add(mode === 'embedded' ? undefined : 'router');
    const lonely = await api.send({ eventType: 'lonely' });

    expect(awardsOf(await api.ended(running))).toEqual(['mortal lost', 'heir succeeded']);
    // An embedded install comes back with the winner in it, which then starts what it had queued.
    const expected = mode === 'embedded' ? ['mortal succeeded'] : ['mortal lost', 'heir succeeded'];
    expect(awardsOf(await api.ended(queued))).toEqual(expected);
    expect((await cardOf('mortal')).record.survive.successRate).toBeLessThan(1);
    expect(awardsOf(await api.ended(pondered))).toEqual(['ponderer succeeded']);
    expect(readFileSync(tally, 'utf8')).toBe(`${pondered}\n`);
    // Its one attempt is not spent on an invitation to a dead host.
    if (mode === 'kafka') expect(await api.record(lonely)).toMatchObject({ waitingOn: { reason: 'bids' } });
  });
});
