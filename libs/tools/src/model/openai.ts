import { stringifyJson, type JsonObject } from '#json';
import { textOrJson } from '../values.js';
import { contentOf, type Draft, type Provider } from './provider.js';
import type { Message } from './shape.js';

interface Delta {
  content?: string | null;
  refusal?: string | null;
  tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: unknown } }[] | null;
}

/** An event is a completion whose message is a delta. */
interface Completion {
  choices?: { message?: Delta; delta?: Delta; finish_reason?: string | null }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number } | null;
}

const FINISH_REASONS: Record<string, string> = { content_filter: 'refusal', function_call: 'tool_calls' };

function messageOf(message: Message): JsonObject {
  const { role, toolCalls = [], toolCallId } = message;
  const content = contentOf(message);
  if (toolCalls.length === 0) return { role, content, tool_call_id: toolCallId };
  const tool_calls = toolCalls.map(({ id, name, arguments: args }) => ({
    id,
    type: 'function',
    function: { name, arguments: stringifyJson(args ?? {}) },
  }));
  return { role, content: content || null, tool_calls };
}

function read({ choices, usage }: Completion, draft: Draft): void {
  const { message, delta = message, finish_reason: reason } = choices?.[0] ?? {};
  draft.say(delta?.content ?? delta?.refusal);
  for (const { index, id, function: piece } of delta?.tool_calls ?? []) {
    // Some compatible servers number nothing, and start each call with its id.
    const key = index ?? draft.calls.size - (id || message ? 0 : 1);
    const call = draft.calls.get(key) ?? { id: id ?? `call_${key}`, name: '', json: '' };
    call.name ||= piece?.name ?? '';
    call.json += textOrJson(piece?.arguments ?? '');
    draft.calls.set(key, call);
  }
  if (reason || message) draft.finishReason = FINISH_REASONS[reason ?? ''] ?? reason ?? 'stop';
  draft.inputTokens = usage?.prompt_tokens ?? draft.inputTokens;
  draft.outputTokens = usage?.completion_tokens ?? draft.outputTokens;
}

export const openai: Provider<Completion, Completion> = {
  path: '/chat/completions',
  headers: (key) => ({ ...(key && { authorization: `Bearer ${key}` }) }),
  body: ({ messages, tools, toolChoice, temperature, stop }, maxTokens, { maxTokensField, endpoint }) => ({
    messages: messages.map(messageOf),
    // OpenAI's newer models refuse the old name, and many compatible servers ignore the new one.
    [maxTokensField ?? (endpoint.startsWith('https://api.openai.com/') ? 'max_completion_tokens' : 'max_tokens')]:
      maxTokens,
    tools: tools.length > 0 ? tools.map((definition) => ({ type: 'function', function: definition })) : undefined,
    tool_choice:
      typeof toolChoice === 'object' ? { type: 'function', function: { name: toolChoice.name } } : toolChoice,
    temperature,
    stop,
  }),
  streaming: { stream: true, stream_options: { include_usage: true } },
  readAnswer: read,
  readEvent: read,
};
