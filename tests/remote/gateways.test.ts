import { Api, Downstream, Install, until, type Replica } from '#dev/rig';
import { ReachClient } from '#sdk';
import { deferred } from '#support';
import { executorOf, remoteProject, startBalancer } from './support.js';

describe('remote executors behind several gateways', () => {
  let shop: Downstream;
  let install: Install;
  let gateways: Replica[];
  let apis: Api[];

  beforeAll(async () => {
    shop = await Downstream.start();
    install = await Install.create({ mode: 'kafka', project: remoteProject({ worker: {} }, shop, 3000) });
    const first = await install.spawn('gateway');
    const [second] = await Promise.all([
      install.add('gateway'),
      install.add('router', { args: ['tool-proxy'] }),
      first.printed(/is ready at/),
    ]);
    gateways = [first, second];
    apis = gateways.map(({ url }) => new Api(url, install.api.key));
  });
  afterAll(async () => {
    await install.close();
    shop.close();
  });

  it('serves any request at any gateway, and strands no task at one that is no longer polled', async () => {
    const [here, there] = apis.map((api) => executorOf(api, 'worker'));
    const holders = new Set<string>();
    // One poll makes the other gateway take a share of the partitions, from which only forwarding can bring tasks.
    await there!.poll({ max: 0 });
    await until('tasks from both gateways', async () => {
      await there!.poll({ max: 0 });
      const ids = await apis[0]!.sendAll(Array(4).fill({ eventType: 'worker' }));
      for (const open = new Set(ids); open.size > 0;) {
        const task = await here!.next();
        holders.add(task.lease.split('~')[0]);
        const call = { seq: 1, op: 'call', toolId: 'write', args: { eventId: task.event.eventId } };
        const answer = (await there!.post(task, 'ask', call)).body;
        expect(answer.value.success).toBe(true);
        expect((await here!.post(task, 'ask', call)).body).toEqual(answer);
        expect((await there!.post(task, 'report', { success: true })).status).toBe(200);
        open.delete(task.event.eventId);
      }
      for (const id of ids)
        expect(await apis[1]!.ended(id)).toMatchObject({ runs: [{ status: 'succeeded', attempts: 1 }] });
      return holders.size === 2;
    });
    const written = shop.hits.map(({ body }) => body.eventId);
    expect(written).toEqual([...new Set(written)]);
  });

  it("survives a gateway's kill -9 without repeating a write or spending an attempt", async () => {
    const balancer = await startBalancer(() => gateways.map(({ url }) => url));
    const killed = deferred();
    let executions = 0;
    const client = new ReachClient({ url: balancer.url, apiKey: install.api.key, drainMs: 0 }).registerExecutor({
      name: 'worker',
      async handle({ payload }, ctx) {
        executions++;
        await ctx.callTool('write', { before: payload.n });
        await killed.promise;
        return ctx.callTool('write', { after: payload.n });
      },
    });
    await client.start();
    const numbers = Array.from({ length: 30 }, (_, n) => n);
    const written = (when: string) => shop.hits.flatMap(({ body }) => body[when] ?? []).sort((a, b) => a - b);
    const ids = await apis[0]!.sendAll(numbers.map((n) => ({ eventType: 'worker', payload: { n } })));
    await until('the first writes', () => written('before').length === 30);
    await gateways[1]!.kill();
    killed.resolve();

    for (const id of ids)
      expect(await apis[0]!.ended(id)).toMatchObject({ runs: [{ status: 'succeeded', attempts: 1 }] });
    expect(executions).toBeGreaterThan(30);
    expect([written('before'), written('after')]).toEqual([numbers, numbers]);
    await client.stop();
    balancer.close();
  });
});
