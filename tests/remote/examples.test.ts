import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { Downstream, Install, Program, ROOT, until } from '#dev/rig';
import { listen } from '../streams/support.js';

describe('the Python example', () => {
  it('refunds once across a suspension and a retry, and keeps the digits of a long id', async () => {
    const project = join(ROOT, 'examples/python-executor');
    const payments = await Downstream.start();
    payments.on('/refunds', () => (payments.hits.length === 1 ? { status: 429 } : { body: {} }));
    const install = await Install.start({ mode: 'embedded', project, env: { PAYMENTS_URL: payments.url } });
    const { api } = install;
    const env = { PATH: process.env.PATH, REACH_URL: api.url, REACH_API_KEY: api.key };
    // -S leaves out every installed package.
    const python = spawn('python3', ['-BS', 'refunds.py'], { cwd: project, env, stdio: 'ignore' });
    try {
      const event = '{"eventType":"REFUND_REQUESTED","source":"shop","payload":{"orderId":12345678901234567891}}';
      const record = await api.ended((await api.post('/v1/events', event)).body.eventId);
      expect(record).toMatchObject({ status: 'succeeded', runs: [{ attempts: 2 }] });
      expect(record.timeline.filter(({ status }) => status === 'suspended')).toHaveLength(1);
      const { reference } = record.runs[0]!.output as { reference: string };
      const refund = `{"orderId":12345678901234567891,"reference":"${reference}"}`;
      expect(payments.hits.map(({ text }) => text)).toEqual([refund, refund]);

      const broken = await api.run({ eventType: 'REFUND_REQUESTED' });
      expect(broken).toMatchObject({ status: 'dead', error: { message: "KeyError('orderId')" } });
    } finally {
      python.kill();
      await install.close();
      payments.close();
    }
  });
});

describe('the AI SDK example, against its scripted model', () => {
  const project = join(ROOT, 'examples/ai-sdk');
  let servers: Program;
  let install: Install;
  const requests = (line: string) => servers.stdout.split('\n').filter((printed) => printed === line).length;
  const message = (text: string) => ({ eventType: 'USER_MESSAGE', payload: { text } });

  beforeAll(async () => {
    servers = new Program([join(project, 'scripted-servers.mjs'), '0']);
    const [url] = await servers.printed(/http:\S+(?=\n)/);
    const env = { SHOP_URL: url, MODEL_URL: url, MODEL_NAME: 'scripted', MODEL_KEY: 'not-a-real-key' };
    install = await Install.start({ mode: 'embedded', project, env });
  });
  afterAll(() => Promise.all([install.close(), servers.kill()]));

  it('runs a tool loop through the proxy, and streams its tokens', async () => {
    const { api } = install;
    const eventId = await api.send(message('Order 42 arrived broken.'));
    const frames = await (await listen(api, { eventId })).all();
    const { record } = frames.at(-1);
    expect(record).toMatchObject({ runs: [{ output: 'I have refunded $42 for order 42.' }], used: { tokens: 330 } });
    expect(record.timeline.flatMap(({ kind, name }: never) => (kind === 'tool' ? name : []))).toEqual([
      'chat',
      'orders.get',
      'chat',
      'orders.refund',
      'chat',
    ]);
    expect(frames.flatMap(({ type, text }) => (type === 'token' ? text : [])).join('')).toBe(record.runs[0].output);
  });

  it('waits for a person in the middle of the loop, and does not ask the model again for what it has said', async () => {
    const { api } = install;
    const eventId = await api.send(message('Order 250 arrived broken.'));
    const confirmation = await until('a confirmation', async () => (await api.get('/v1/confirmations')).body.items[0]);
    expect(confirmation).toMatchObject({ toolId: 'orders.refund', args: { orderId: '250', amount: 250 } });
    await api.post(`/v1/confirmations/${confirmation.id}/approve`);
    const { runs, used } = await api.ended(eventId);
    expect([runs[0]!.output, used!.tokens]).toEqual(['I have refunded $250 for order 250.', 330]);
    expect(requests('GET /orders/250')).toBe(1);
  });
});
