import { Downstream, Install, until } from '#dev/rig';
import { projectFor, scrape, valueOf } from './fixture.js';

let install: Install;
let downstream: Downstream;

beforeAll(async () => {
  downstream = await Downstream.start();
  install = await Install.start({ mode: 'embedded', project: projectFor(downstream.url) });
});
afterAll(async () => {
  await install.close();
  downstream.close();
});

const sum = (line: number[]) => line.reduce((total, value) => total + value, 0);

it('counts a backlog in messages, and stats at every resolution', async () => {
  const { api } = install;
  await api.sendAll(Array(30).fill({ eventType: 'away' }));
  await api.run({ eventType: 'caller' });
  await until(
    'the backlog',
    async () => valueOf(await scrape(api), 'reach_backlog{tier="executor-host",agent="away"}') === 30,
  );
  for (const [minutes, stepMs] of [
    [5, 10_000],
    [61, 60_000],
    [1440, 300_000],
  ] as const) {
    const stats = await until('the stats', async () => {
      const { body } = await api.get(`/v1/stats?minutes=${minutes}`);
      return sum(body.agents.caller.runs) === 1 && sum(body.events.accepted) === 31 && body;
    });
    expect(stats.stepMs).toBe(stepMs);
    expect(stats.tools.look.calls).toHaveLength((minutes * 60_000) / stepMs);
    expect(stats.events.accepted[0]).toBeNull();
  }
  expect((await api.get('/v1/stats?minutes=4')).body).toMatchObject({ status: 400, field: 'minutes' });
});
