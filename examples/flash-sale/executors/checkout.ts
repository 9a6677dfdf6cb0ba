import type { AgentExecutor } from 'agent-reach/sdk';

const REFUSALS: Record<string, string> = { QUOTA_EXHAUSTED: 'sold-out', QUOTA_PER_KEY: 'already-bought' };

export default {
  name: 'checkout',
  supportedEventTypes: ['PURCHASE_REQUESTED'],
  tools: ['orders.place'],
  async handle(_event, ctx) {
    const { data, error } = await ctx.callTool<{ rows: [{ id: number }] }>('orders.place');
    if (!error) return { success: true, output: { outcome: 'sold', orderId: data?.rows[0].id } };
    const outcome = REFUSALS[error.code];
    return outcome ? { success: true, output: { outcome } } : { success: false, error };
  },
} satisfies AgentExecutor;
