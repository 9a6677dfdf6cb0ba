import type { RouteConfig, ToolConfig } from '#config';
import { worstCaseOf } from './worst-case.js';

const route = (fields: Partial<RouteConfig>): RouteConfig => ({
  routeId: 'r',
  matchWhen: {},
  targets: [{ agent: 'a' }],
  ...fields,
});

it('adds stages up, and lets an async target run beside the later ones', () => {
  const targets: RouteConfig['targets'] = [
    { agent: 'last', order: 10, timeoutMs: 3000 },
    { agent: 'first' },
    { agent: 'beside', mode: 'async', timeoutMs: 3500 },
  ];
  const retry = { maxAttempts: 3, backoffBaseMs: 100 };
  expect(worstCaseOf(route({ targets, timeoutMs: 1000, retry }), [], [])).toMatchObject({
    runningMs: 3 * (1000 + 3000),
    backoffMs: 2 * (125 + 250),
    worstMs: 12_750,
    fits: true,
  });
});

it('cuts running time at the deadline', () => {
  const worst = worstCaseOf(route({ timeoutMs: 600_000, level: 'L2', budget: { deadlineMs: 900_000 } }), [], []);
  expect(worst).toMatchObject({ runningMs: 1_200_000, worstMs: 900_000, fits: false });
});

it("does not multiply a model's timeout by its fallbacks, which share it", () => {
  const tools = [{ toolId: 'chat', type: 'model', preset: 'short', fallbacks: ['b', 'c'] }] as ToolConfig[];
  expect(worstCaseOf(route({}), tools, [{ name: 'a', tools: ['chat'] }])).toMatchObject({
    runningMs: null,
    fits: false,
    targets: [{ attemptMs: null, attempts: 4, slowestTool: { timeoutMs: 120_000, fallbacks: 2 } }],
  });
});
