import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openKafkaClient } from '#bus';
import { Api, Downstream, Install, MODES, reach, ROOT, TIERS, until } from '#dev/rig';
import { documented, documentedLines } from './support.js';

const NEXT_RELEASE = { NODE_OPTIONS: `--import=${join(ROOT, 'tests/deploy/next-release.mjs')}` };

const projectFor = (url: string) => ({
  'reach.config.json': { partitions: 2 },
  'routes.json': { routes: [{ routeId: 'order', matchWhen: { eventType: 'ORDER' }, targets: [{ agent: 'clerk' }] }] },
  'tools.json': { tools: [{ toolId: 'write', type: 'http', method: 'POST', endpoint: url }] },
  'executors/clerk.mjs': `export default {
    name: 'clerk',
    async handle({ bizKey, payload }, ctx) {
      await ctx.callTool('write', { what: bizKey });
      if (payload.waits) {
        await ctx.waitForEvent({ eventType: 'PAID', correlationId: bizKey });
        await ctx.callTool('write', { what: bizKey + ' paid' });
      }
      return { success: true };
    },
  };`,
});

// One story, in which each test goes on from the one before.
describe.each(MODES)("the manual's steps (%s)", (mode) => {
  const onServers = mode === 'kafka';
  const backups = mkdtempSync(join(tmpdir(), 'reach-backup-'));
  let shop: Downstream;
  let install: Install;
  let api: Api;
  let before: { key: string; ended: string; waiting: string };
  let afterBackup: string;

  const order = (bizKey: string, more = {}) => ({ eventType: 'ORDER', bizKey, ...more });
  const written = () => shop.hits.map(({ body }) => body.what);
  const pay = async () => {
    await api.send({ eventType: 'PAID', correlationId: 'waiting' });
    return (await api.ended(before.waiting)).status;
  };
  const runBlock = (start: string, cwd = backups) => {
    const script = documentedLines(start).join('\n');
    const env = {
      PATH: process.env.PATH,
      NAMESPACE: install.namespace,
      DATA: install.data,
      ADMIN_DATABASE_URL: install.env.REACH_DATABASE_URL,
      ADMIN_REDIS_URL: install.env.REACH_REDIS_URL,
    };
    // As when pasted into a shell, a line that fails does not stop the next.
    return promisify(execFile)('bash', ['-uo', 'pipefail', '-c', script], { cwd, env });
  };

  beforeAll(async () => {
    shop = await Downstream.start();
    install = await Install.create({ mode, project: projectFor(shop.url) });
    api = install.api;
    await install.add();
  });
  afterAll(async () => {
    shop.close();
    await install.close();
    rmSync(backups, { recursive: true });
  });

  it('upgrades after a backup, with an event waiting, and then refuses the earlier release', async () => {
    const { key } = (await api.post('/v1/keys', { name: 'reader', scopes: ['read'] })).body;
    const { eventId: ended } = await api.run(order('ended'));
    before = { key, ended, waiting: await api.send(order('waiting', { payload: { waits: true } })) };
    await until('both in the ledger', async () => {
      const statuses = (await api.list('/v1/events')).map(({ status }) => status);
      return statuses.sort().join() === 'succeeded,waiting';
    });
    if (onServers) {
      await runBlock('pg_dump');
      const migrated = await reach(['migrate'], { env: { ...install.env, ...NEXT_RELEASE } });
      expect(migrated).toMatchObject({ code: 0, stdout: expect.stringContaining('Next4102444800000') });
      expect((await api.run(order('on the earlier release'))).status).toBe('succeeded');
      const [earlier] = install.live();
      const next = await install.add(undefined, { env: NEXT_RELEASE });
      expect(await earlier!.kill('SIGTERM')).toBe(0);
      api = new Api(next.url, api.key);
    } else {
      await install.killAll('SIGTERM');
      await runBlock('tar -czf');
      await install.add(undefined, { env: NEXT_RELEASE });
    }
    expect(await pay()).toBe('succeeded');
    afterBackup = (await api.run(order('after the backup'))).eventId;
    expect(written().filter((what) => what.startsWith('waiting'))).toEqual(['waiting', 'waiting paid']);

    await install.killAll('SIGTERM');
    // With a key of its own, a tier can otherwise work without the ledger.
    const refused = await install.spawn(undefined, { env: { REACH_SIGNING_KEY: 'a-signing-key-that-is-long-enough' } });
    await refused.printed(/newer release/);
    if (onServers) {
      await refused.printed(/Listening/);
      const readiness = await until('the tiers to start', async () => {
        const { body } = await install.api.get('/readyz');
        return TIERS.every((tier) => body.checks[tier]) && body.checks.bus && body;
      });
      expect(readiness).toMatchObject({ status: 503, detail: 'Not ready: ledger.' });
    } else expect(await refused.exited).toBe(1);
    await refused.kill('SIGTERM');
  }, 120_000);

  it('goes back by restoring, and repeats only the writes made since the backup', async () => {
    const restore = onServers ? 'pg_restore' : 'tar -tzf';
    await expect(runBlock(restore, install.dir)).rejects.toThrow('No such file');
    if (onServers) expect((await reach(['migrate'], { env: install.env })).stderr).toContain('newer release');
    else expect(readdirSync(install.data)).not.toEqual([]);
    await runBlock(restore);
    shop.hits.length = 0;
    await install.add();
    api = install.api;
    const reader = new Api(api.url, before.key);
    expect((await reader.record(before.ended)).status).toBe('succeeded');
    expect((await reader.record(before.waiting)).status).toBe('waiting');
    expect(await reader.list('/v1/events')).not.toContainEqual(expect.objectContaining({ eventId: afterBackup }));

    expect(await api.run(order('ended'))).toMatchObject({ status: 'duplicate', duplicateOf: before.ended });
    expect(await pay()).toBe('succeeded');
    expect((await api.run(order('after the backup'))).status).toBe('succeeded');
    expect(written()).toEqual(['waiting paid', 'after the backup']);
  }, 120_000);

  if (onServers)
    it('uses partitions that are added while it runs, and keeps the order of later events', async () => {
      const admin = (await openKafkaClient({ brokers: [install.env.REACH_KAFKA_BROKERS!] })).admin();
      try {
        const pattern = /'(.*)'/.exec(documented('--topic '))![1]!.replace('reach', install.namespace);
        const topics = (await admin.listTopics()).filter((topic) => new RegExp(`^${pattern}$`).test(topic));
        expect(topics).toHaveLength(9);
        await admin.createPartitions({ topicPartitions: topics.map((topic) => ({ topic, count: 3 })) });

        shop.hits.length = 0;
        const sent: string[] = [];
        const isUsed = async (topic: string) => {
          // A new partition is listed a moment before its leader answers for it.
          const offsets = await admin.fetchTopicOffsets(`${install.namespace}.${topic}`).catch(() => []);
          return offsets.some(({ partition, high }) => partition === 2 && high !== '0');
        };
        await until('the new partitions to be used', async () => {
          sent.push(`spread ${sent.length}`);
          expect((await api.run(order(sent.at(-1)!))).status).toBe('succeeded');
          return (await Promise.all(['events', 'tasks.clerk.normal', 'outcomes', 'calls'].map(isUsed))).every(Boolean);
        });
        const ordered = [...'abcde'];
        const ids = await api.sendAll(ordered.map((bizKey) => order(bizKey, { orderKey: 'one' })));
        await api.ended(ids.at(-1)!);
        expect(written()).toEqual([...sent, ...ordered]);
      } finally {
        await admin.disconnect();
      }
    });
});
