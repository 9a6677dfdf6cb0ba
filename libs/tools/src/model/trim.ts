import { stringifyJson } from '#json';
import { invalid } from '../failure.js';
import type { Message, Prompt } from './shape.js';

const bytesOf = (value: unknown): number => Buffer.byteLength(stringifyJson(value));

/**
 * What may be dropped, oldest first: each earlier turn whole, then the steps taken since the last user message except
 * the latest. A tool call is never parted from its result, and system messages stay.
 */
function droppable(messages: Message[]): Message[][] {
  const lastUser = messages.findLastIndex(({ role }) => role === 'user');
  const lastStep = messages.findLastIndex(({ role }) => role === 'assistant');
  const groups: Message[][] = [];
  for (const [at, message] of messages.entries()) {
    if (at > lastUser && at >= lastStep) break;
    if (at === lastUser || message.role === 'system') continue;
    if (groups.length === 0 || message.role === (at < lastUser ? 'user' : 'assistant')) groups.push([]);
    groups.at(-1)!.push(message);
  }
  return groups;
}

/** The prompt within `limit` bytes of messages and tool definitions. Throws if it cannot be made to fit. */
export function fitPrompt(prompt: Prompt, limit: number, mayTrim: boolean): Prompt {
  let used = prompt.messages.reduce((sum, message) => sum + bytesOf(message), bytesOf(prompt.tools));
  if (used <= limit) return prompt;
  const dropped = new Set<Message>();
  for (const group of mayTrim ? droppable(prompt.messages) : []) {
    for (const message of group) {
      dropped.add(message);
      used -= bytesOf(message);
    }
    if (used <= limit) return { ...prompt, messages: prompt.messages.filter((message) => !dropped.has(message)) };
  }
  const message = `The input is ${used} bytes${mayTrim ? ' after trimming' : ''}, over the limit of ${limit}.`;
  throw invalid('messages', message, { budget: 'maxInputBytes', limit, used });
}
