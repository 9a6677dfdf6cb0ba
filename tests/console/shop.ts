const executors = `
const call = async (ctx, toolId, args) => {
  const result = await ctx.callTool(toolId, args);
  return result.success ? { success: true, output: result.data } : { success: false, error: result.error.message };
};
export default [
  {
    name: 'orders',
    tools: ['crm.lookup', 'payments.charge'],
    async handle({ payload }, ctx) {
      const customer = await call(ctx, 'crm.lookup', payload);
      if (!customer.success) return customer;
      await ctx.spawn('support', { text: 'Thank you' });
      return call(ctx, 'payments.charge', payload);
    },
  },
  { name: 'support', handle: ({ payload }, ctx) => call(ctx, 'kb.search', payload) },
  { name: 'refunds', handle: ({ payload }, ctx) => call(ctx, 'payments.refund', payload) },
];`;

const route = (routeId: string, eventType: string, maxAttempts: number) => ({
  routeId,
  matchWhen: { eventType },
  targets: [{ agent: routeId }],
  timeoutMs: 50_000,
  retry: { maxAttempts, backoffBaseMs: 100 },
  budget: { maxToolCalls: 10, deadlineMs: 120_000 },
});

const tool = (toolId: string, rest: object = {}) => ({
  toolId,
  type: 'http',
  endpoint: `\${env.SERVICE_URL}/${toolId}`,
  timeoutMs: 40_000,
  ...rest,
});

/** A small shop whose tools are all at SERVICE_URL. */
export const shop = {
  'reach.config.json': { partitions: 2 },
  'routes.json': {
    routes: [
      route('orders', 'ORDER_PLACED', 2),
      route('support', 'USER_MESSAGE', 1),
      route('refunds', 'REFUND_ASKED', 1),
    ],
  },
  'tools.json': {
    tools: [
      tool('crm.lookup', { effect: 'read', breaker: { openMs: 120_000 } }),
      tool('kb.search', { effect: 'read' }),
      tool('payments.charge'),
      tool('payments.refund', { confirm: true }),
    ],
  },
  'executors/agents.ts': executors,
};
