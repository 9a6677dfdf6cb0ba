import { isJsonObject, stringifyJson, type JsonObject } from '#json';
import { contentOf, type Draft, type Provider } from './provider.js';
import type { Message, Prompt } from './shape.js';

interface Block {
  type: string;
  text?: string;
  id: string;
  name: string;
  input?: unknown;
}

interface Counts {
  input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  output_tokens?: number;
}

interface Answer {
  content?: Block[];
  stop_reason?: string | null;
  usage?: Counts;
}

interface Event {
  index: number;
  message?: Answer;
  content_block?: Block;
  delta?: { text?: string; partial_json?: string; stop_reason?: string | null };
  usage?: Counts;
}

const FINISH_REASONS: Record<string, string> = {
  end_turn: 'stop',
  stop_sequence: 'stop',
  tool_use: 'tool_calls',
  max_tokens: 'length',
};

function blocksOf(message: Message): JsonObject[] {
  const { role, toolCalls = [], toolCallId, isError } = message;
  const text = contentOf(message);
  if (role === 'tool') return [{ type: 'tool_result', tool_use_id: toolCallId, content: text, is_error: isError }];
  const uses = toolCalls.map(({ id, name, arguments: args }) => ({
    type: 'tool_use',
    id,
    name,
    input: isJsonObject(args) ? args : {},
  }));
  return text ? [{ type: 'text', text }, ...uses] : uses;
}

/** The results of parallel tool calls must come back in one user message. */
function turnsOf(messages: Message[]): JsonObject[] {
  const turns: { role: string; content: JsonObject[] }[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const blocks = message.role === 'system' ? [] : blocksOf(message);
    if (turns.at(-1)?.role === role) turns.at(-1)!.content.push(...blocks);
    else if (blocks.length > 0) turns.push({ role, content: blocks });
  }
  return turns;
}

function choiceOf(choice: Prompt['toolChoice']): JsonObject | undefined {
  if (typeof choice === 'object') return { type: 'tool', name: choice.name };
  return choice && { type: choice === 'required' ? 'any' : choice };
}

function readAnswer({ content = [], stop_reason: reason, usage }: Answer, draft: Draft): void {
  for (const [at, { type, text, id, name, input }] of content.entries()) {
    draft.say(text);
    if (type === 'tool_use') draft.calls.set(at, { id, name, json: stringifyJson(input ?? {}) });
  }
  if (reason) draft.finishReason = FINISH_REASONS[reason] ?? reason;
  if (typeof usage?.input_tokens === 'number') {
    const cached = (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
    draft.inputTokens = Math.max(draft.inputTokens ?? 0, usage.input_tokens + cached);
  }
  draft.outputTokens = usage?.output_tokens ?? draft.outputTokens;
}

export const anthropic: Provider<Answer, Event> = {
  path: '/messages',
  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
  body({ messages, tools, toolChoice, temperature, stop }, maxTokens) {
    const system = messages.filter(({ role }) => role === 'system').map(contentOf);
    const definitions = tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
    return {
      system: system.join('\n\n') || undefined,
      messages: turnsOf(messages),
      max_tokens: maxTokens,
      tools: definitions.length > 0 ? definitions : undefined,
      tool_choice: choiceOf(toolChoice),
      temperature,
      stop_sequences: stop,
    };
  },
  streaming: { stream: true },
  readAnswer,
  readEvent({ index, message, content_block: block, delta, usage }, draft) {
    readAnswer(message ?? { stop_reason: delta?.stop_reason, usage }, draft);
    if (block?.type === 'tool_use') draft.calls.set(index, { id: block.id, name: block.name, json: '' });
    draft.say(block?.text ?? delta?.text);
    const call = draft.calls.get(index);
    if (call) call.json += delta?.partial_json ?? '';
  },
};
