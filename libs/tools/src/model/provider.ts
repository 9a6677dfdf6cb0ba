import type { ModelToolConfig } from '#config';
import type { JsonObject } from '#json';
import type { HeaderMap } from '../http/exchange.js';
import { jsonOrText, textOrJson } from '../values.js';
import type { Message, Prompt, Reply, ToolCall } from './shape.js';

/** Gathers an answer, whether it comes whole or as events. */
export class Draft {
  text = '';
  readonly calls = new Map<number, { id: string; name: string; json: string }>();
  finishReason?: string;
  inputTokens?: number;
  outputTokens?: number;

  constructor(private readonly onText?: (text: string) => void) {}

  say(text: unknown): void {
    if (typeof text !== 'string' || text === '') return;
    this.text += text;
    this.onText?.(text);
  }

  reply(): Reply {
    const { text, finishReason, inputTokens, outputTokens } = this;
    const toolCalls = [...this.calls.values()].map(({ json, ...call }): ToolCall => ({
      ...call,
      arguments: json === '' ? {} : jsonOrText(json),
    }));
    return { text, toolCalls, finishReason, inputTokens, outputTokens };
  }
}

/** One API's spelling of a prompt and of its answer. */
export interface Provider<Answer = never, Event = never> {
  path: string;
  /** Templates, given the placeholder of the key if there is one. */
  headers(key: string | undefined): HeaderMap;
  body(prompt: Prompt, maxTokens: number, config: ModelToolConfig): JsonObject;
  /** What is added to the body to ask for events. */
  streaming: JsonObject;
  readAnswer(answer: Answer, draft: Draft): void;
  readEvent(event: Event, draft: Draft): void;
}

export const contentOf = ({ content }: Message): string => textOrJson(content ?? '');
