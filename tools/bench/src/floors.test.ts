import { floorsOf } from './floors.js';

const pssMbByProcess = { gateway: 90, router: 210, 'executor-host': 90, 'tool-proxy': 90 };
const result = (system, workload, eventsPerSec, more = {}) => ({
  system,
  workload,
  eventsPerSec,
  pssMbByProcess,
  ...more,
});

it('judges the floors that were measured, and no others', () => {
  const floors = floorsOf([
    result('reach', 'route', 900, { p50Ms: null, p99Ms: null }),
    result('bullmq', 'route', 500, { p99Ms: 14 }),
    result('reach', 'bulk', 3000),
    result('reach-embedded', 'bulk', 9000),
    result('bullmq', 'bulk', 1000),
    result('pg-boss', 'bulk', 1500),
  ]);
  expect(floors.map(({ name, met }) => [name, met])).toEqual([
    ['bulk: reach / pg-boss', true],
    ['route: p99Ms against bullmq', false],
    ['gateway: MB at full load', true],
    ['router: MB at full load', false],
    ['executor-host: MB at full load', true],
    ['tool-proxy: MB at full load', true],
  ]);
});
