import type { AgentExecutor, ModelMessage, ModelResult } from 'agent-reach/sdk';

const SYSTEM = `You are the support assistant of a coupon shop. Look things up with your tools, and answer briefly in plain text.
You can only propose a cancellation or a refund. The customer then sees a card, so never say that it is done.`;
const REMEMBERED_MESSAGES = 20;

export default {
  name: 'support',
  supportedEventTypes: ['CUSTOMER_MESSAGE'],
  async handle(event, ctx) {
    const tools = await ctx.toolDefinitions('openai');
    const earlier = (await ctx.session.get<ModelMessage[]>('messages')) ?? [];
    const conversation: ModelMessage[] = [...earlier, { role: 'user', content: String(event.payload.text) }];
    const messages = [...conversation];

    // The route's budget ends this loop if the model does not.
    for (;;) {
      const { data, error } = await ctx.callTool<ModelResult>('model', { system: SYSTEM, messages, tools });
      if (!data) return { success: false, error };
      const { text, toolCalls, finishReason } = data;
      if (toolCalls.length === 0) {
        conversation.push({ role: 'assistant', content: text });
        if (finishReason !== 'fallback') await ctx.session.set('messages', conversation.slice(-REMEMBERED_MESSAGES));
        return { success: true, output: { text } };
      }
      messages.push({ role: 'assistant', content: text, toolCalls });
      for (const call of toolCalls) {
        // With `detach` the chat goes on while a card waits for the customer.
        const result = await ctx.callTool(call.name, call.arguments, { detach: true });
        const content = result.error?.message ?? result.data;
        messages.push({ role: 'tool', toolCallId: call.id, content, isError: !result.success });
      }
    }
  },
} satisfies AgentExecutor;
