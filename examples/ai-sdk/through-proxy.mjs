// Gives the Vercel AI SDK a model and tools that go through the tool-proxy, so that the loop holds no credential and
// runs under the event's budget. A retry or a resume replays the model's earlier answers, and repeats no write.
import { jsonSchema, tool } from 'ai';

const FINISH_REASONS = { stop: 'stop', length: 'length', tool_calls: 'tool-calls', refusal: 'content-filter' };

/** A failed call to the model. Return its `error` from the executor, so that the run is retried only if that can help. */
export class ModelFailure extends Error {
  constructor(error) {
    super(error.message);
    this.error = error;
  }
}

/** A model for `generateText`. Its tokens reach followers of the event as the proxy gets them. */
export function proxiedModel(ctx, toolId) {
  return {
    specificationVersion: 'v3',
    provider: 'agent-reach',
    modelId: toolId,
    supportedUrls: {},
    async doGenerate({ prompt, tools, toolChoice, maxOutputTokens, temperature, stopSequences }) {
      const { success, data, error } = await ctx.callTool(toolId, {
        messages: prompt.flatMap(messagesOf),
        tools: tools?.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
        toolChoice: toolChoice?.type === 'tool' ? { name: toolChoice.toolName } : toolChoice?.type,
        maxTokens: maxOutputTokens,
        temperature,
        stop: stopSequences,
      });
      if (!success) throw new ModelFailure(error);
      const calls = data.toolCalls.map(({ id, name, arguments: input }) => ({
        type: 'tool-call',
        toolCallId: id,
        toolName: name,
        input: typeof input === 'string' ? input : JSON.stringify(input),
      }));
      return {
        content: [...(data.text ? [{ type: 'text', text: data.text }] : []), ...calls],
        finishReason: { unified: FINISH_REASONS[data.finishReason] ?? 'other', raw: data.finishReason },
        usage: { inputTokens: { total: data.usage.inputTokens }, outputTokens: { total: data.usage.outputTokens } },
        warnings: [],
      };
    },
  };
}

/** The tools that this agent may call. The model is shown a failure, so that it can correct its arguments. */
export async function proxiedTools(ctx) {
  const tools = {};
  for (const {
    function: { name, description, parameters },
  } of await ctx.toolDefinitions('openai')) {
    tools[name] = tool({
      description,
      inputSchema: jsonSchema(parameters),
      async execute(args) {
        // Without the call's duration, which would make each execution's prompt a new one.
        const { success, data, error } = await ctx.callTool(name, args);
        return success ? data : { error: error.code, message: error.message };
      },
    });
  }
  return tools;
}

function messagesOf({ role, content }) {
  if (role === 'system') return { role, content };
  const parts = (type) => content.filter((part) => part.type === type);
  if (role === 'tool')
    return parts('tool-result').map(({ toolCallId, output }) => ({ role, toolCallId, content: output.value }));
  const toolCalls = parts('tool-call').map(({ toolCallId, toolName, input }) => ({
    id: toolCallId,
    name: toolName,
    arguments: input,
  }));
  return {
    role,
    content: parts('text')
      .map(({ text }) => text)
      .join(''),
    ...(toolCalls.length > 0 && { toolCalls }),
  };
}
