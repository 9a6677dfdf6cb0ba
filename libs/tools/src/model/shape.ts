import { isJsonObject, type JsonObject } from '#json';
import { invalid } from '../failure.js';

export interface ToolCall {
  id: string;
  name: string;
  /** The model's own text where that is not JSON. */
  arguments?: unknown;
}

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  /** Anything but a string is sent as JSON text. */
  content?: unknown;
  toolCalls?: ToolCall[];
  toolCallId?: string;
  isError?: boolean;
}

export interface FunctionDefinition {
  name: string;
  description?: string;
  parameters: JsonObject;
}

/** The arguments of a model tool, whichever provider is behind it. */
export interface Prompt {
  messages: Message[];
  tools: FunctionDefinition[];
  toolChoice?: 'auto' | 'none' | 'required' | { name: string };
  maxTokens?: number;
  temperature?: number;
  stop?: string[];
}

export interface Reply {
  text: string;
  toolCalls: ToolCall[];
  finishReason?: string;
  inputTokens?: number;
  outputTokens?: number;
}

const string = { type: 'string' };
const NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const toolCall = { type: 'object', required: ['id', 'name'], properties: { id: string, name: string, arguments: {} } };

export const PROMPT_SCHEMA = {
  type: 'object',
  required: ['messages'],
  additionalProperties: false,
  properties: {
    system: string,
    messages: {
      type: 'array',
      minItems: 1,
      items: {
        type: 'object',
        required: ['role'],
        additionalProperties: false,
        properties: {
          role: { enum: ['system', 'user', 'assistant', 'tool'] },
          content: {},
          toolCalls: { type: 'array', items: toolCall },
          toolCallId: string,
          isError: { type: 'boolean' },
        },
      },
    },
    tools: { type: 'array', items: { type: 'object' } },
    toolChoice: {
      anyOf: [
        { enum: ['auto', 'none', 'required'] },
        { type: 'object', required: ['name'], properties: { name: string } },
      ],
    },
    maxTokens: { type: 'integer', minimum: 1 },
    temperature: { type: 'number', minimum: 0 },
    stop: { type: 'array', items: string },
  },
};

/** Takes OpenAI's two forms, Anthropic's and MCP's. */
function definitionOf(tool: JsonObject, at: number): FunctionDefinition {
  const { name, description, parameters, input_schema, inputSchema } = isJsonObject(tool.function)
    ? tool.function
    : tool;
  if (typeof name !== 'string' || !NAME.test(name)) {
    throw invalid(`tools.${at}.name`, `tools.${at}.name must be 1 to 64 letters, digits, _ or -.`);
  }
  const schema = parameters ?? input_schema ?? inputSchema ?? { type: 'object', properties: {} };
  return { name, description: description as string | undefined, parameters: schema as JsonObject };
}

/** From arguments that have passed PROMPT_SCHEMA. */
export function promptOf(args: unknown): Prompt {
  const { system, tools = [], ...prompt } = args as Omit<Prompt, 'tools'> & { system?: string; tools?: JsonObject[] };
  for (const [at, { role, content, toolCallId }] of prompt.messages.entries()) {
    const lacksContent = role !== 'assistant' && role !== 'tool' && (content ?? '') === '';
    const missing = role === 'tool' && !toolCallId ? 'toolCallId' : lacksContent && 'content';
    if (missing) throw invalid(`messages.${at}.${missing}`, `messages.${at}.${missing} is missing or empty.`);
  }
  const messages: Message[] = system ? [{ role: 'system', content: system }, ...prompt.messages] : prompt.messages;
  return { ...prompt, messages, tools: tools.map(definitionOf) };
}
