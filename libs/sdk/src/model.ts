import type { AnthropicTool, FunctionName, OpenAiTool } from './types.js';

export interface ModelToolCall {
  id: string;
  name: FunctionName;
  /** The model's own text where that is not JSON. */
  arguments: unknown;
}

export type ModelMessage =
  | { role: 'system' | 'user'; content: string }
  | { role: 'assistant'; content?: string; toolCalls?: ModelToolCall[] }
  | { role: 'tool'; toolCallId: string; content: unknown; isError?: boolean };

/** What a `model` tool takes, whichever provider is behind it. */
export interface ModelArguments {
  system?: string;
  messages: ModelMessage[];
  tools?: (OpenAiTool | AnthropicTool)[];
  toolChoice?: 'auto' | 'none' | 'required' | { name: string };
  maxTokens?: number;
  temperature?: number;
  stop?: string[];
}

export interface ModelResult {
  text: string;
  toolCalls: ModelToolCall[];
  /** `stop`, `tool_calls`, `length`, `refusal`, or `fallback` for the fixed reply. */
  finishReason: string;
  /** The one that answered. */
  model?: string;
  trimmedMessages?: number;
  usage: { inputTokens: number; outputTokens: number; tokens: number; costMicroUsd: number };
}
