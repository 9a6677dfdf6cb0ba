import { generateText, stepCountIs } from 'ai';
import { ModelFailure, proxiedModel, proxiedTools } from '../through-proxy.mjs';

export default {
  name: 'support',
  tools: ['chat'],
  async handle(event, ctx) {
    try {
      const { text } = await generateText({
        model: proxiedModel(ctx, 'chat'),
        tools: await proxiedTools(ctx),
        system: 'You help the customers of a shop. Look an order up before you refund it.',
        prompt: event.payload.text,
        // The route's maxIterations ends a loop well before this.
        stopWhen: stepCountIs(100),
        abortSignal: ctx.signal,
      });
      return { success: true, output: text };
    } catch (failure) {
      if (failure instanceof ModelFailure) return { success: false, error: failure.error };
      throw failure;
    }
  },
};
