import { requiredVariables, type ModelToolConfig } from '#config';
import type { Usage } from '#events';
import { isJsonObject, stringifyJson, type JsonObject } from '#json';
import { compileText, type Scope } from '#templates';
import type { Context } from '../adapter.js';
import type { Call } from '../call.js';
import { failed, tooLarge } from '../failure.js';
import { CONTENT_TYPES } from '../http/body.js';
import { exchange, isSuccess, type HttpRequest, type Streamer } from '../http/exchange.js';
import { compileHeaders } from '../http/headers.js';
import { bodyText, refusal } from '../http/response.js';
import { compileBase, type Base } from '../http/url.js';
import { tryParse } from '../values.js';
import { anthropic } from './anthropic.js';
import { eventReader } from './events.js';
import { openai } from './openai.js';
import { Draft, type Provider } from './provider.js';
import type { Prompt, Reply } from './shape.js';
import { fitPrompt } from './trim.js';

const DEFAULT_MAX_OUTPUT_TOKENS = 4096;
const DEFAULT_MAX_INPUT_BYTES = 400_000;
/** For what a provider adds to a prompt: its chat template and its instructions on using tools. */
const HIDDEN_INPUT_TOKENS = 2048;
/** Each few characters of a streamed answer come wrapped in an event of their own. */
const STREAM_OVERHEAD = 100;

/** A prompt made ready for one model. */
export interface Plan {
  body: JsonObject;
  trimmedMessages: number;
  maxInputTokens: number;
  maxOutputTokens: number;
}

function parseAnswer(text: string): never {
  const answer = tryParse(text);
  if (!isJsonObject(answer)) throw failed(`The model's answer is not JSON: ${text}`, true);
  if (answer.error) throw failed(`The model reported an error: ${stringifyJson(answer.error)}`, true);
  return answer as never;
}

/** One model of a fallback chain. */
export class Link {
  private readonly provider: Provider;
  private readonly base: () => Base;
  private readonly headersOf: () => (scope: Scope) => HttpRequest['headers'];
  readonly model: () => string;

  constructor(
    readonly config: ModelToolConfig,
    private readonly context: Context,
  ) {
    const { secrets } = context;
    const variables = requiredVariables(config);
    this.provider = { openai, anthropic }[config.provider];
    this.base = compileBase(config.endpoint, secrets);
    this.headersOf = secrets.derive((env) => {
      const { apiKeyEnv } = config;
      const own = this.provider.headers(apiKeyEnv && env[apiKeyEnv] && `\${env.${apiKeyEnv}}`);
      return compileHeaders({ ...own, ...config.headers }, { 'content-type': CONTENT_TYPES.json });
    });
    this.model = secrets.derive((env) => {
      secrets.require(variables);
      return compileText(config.model).fill({ env });
    });
  }

  plan(whole: Prompt): Plan {
    const { config } = this;
    const prompt = fitPrompt(whole, config.maxInputBytes ?? DEFAULT_MAX_INPUT_BYTES, config.whenTooLarge === 'trim');
    const maxOutputTokens = Math.min(prompt.maxTokens ?? Infinity, config.maxOutputTokens ?? DEFAULT_MAX_OUTPUT_TOKENS);
    const asked = Object.entries(this.provider.body(prompt, maxOutputTokens, config));
    const body = {
      model: this.model(),
      ...config.parameters,
      ...Object.fromEntries(asked.filter(([, value]) => value !== undefined)),
    };
    // No token is shorter than a byte.
    const maxInputTokens = Buffer.byteLength(stringifyJson(body)) + HIDDEN_INPUT_TOKENS;
    return { body, trimmedMessages: whole.messages.length - prompt.messages.length, maxInputTokens, maxOutputTokens };
  }

  usage(inputTokens: number, outputTokens: number): Usage {
    const { inputUsdPerMillion = 0, outputUsdPerMillion = 0 } = this.config.price ?? {};
    const costMicroUsd = Math.ceil(inputTokens * inputUsdPerMillion + outputTokens * outputUsdPerMillion);
    return { tokens: inputTokens + outputTokens, costMicroUsd };
  }

  /** Streams if there is someone to hear the text. */
  async ask({ body }: Plan, call: Call, onText?: (text: string) => void): Promise<Reply> {
    const { provider } = this;
    const { connections, secrets, maxResultBytes } = this.context;
    const { origin, path, authorization } = this.base();
    const request: HttpRequest = {
      origin,
      path: path.replace(/\/?(?=\?|$)/, provider.path),
      method: 'POST',
      headers: { ...(authorization && { authorization }), ...this.headersOf()({ env: secrets.values }) },
      body: stringifyJson(onText ? { ...provider.streaming, ...body } : body),
    };
    if (call.options.traceparent) request.headers.traceparent ??= call.options.traceparent;
    const draft = new Draft(onText);
    let received: number | undefined;
    const streamer: Streamer = ({ headers }) => {
      if (!String(headers['content-type']).startsWith('text/event-stream')) return undefined;
      const read = eventReader((data) => data === '[DONE]' || provider.readEvent(parseAnswer(data), draft));
      received = 0;
      return (chunk) => {
        received! += chunk.length;
        if (received! > STREAM_OVERHEAD * maxResultBytes) throw tooLarge(maxResultBytes);
        read(chunk);
      };
    };
    const response = await exchange(connections, request, call, maxResultBytes, streamer);
    if (!isSuccess(response.status)) {
      // A refusal is not billed.
      call.maybeApplied = false;
      throw refusal(response, 'The model');
    }
    if (received === undefined) provider.readAnswer(parseAnswer(bodyText(response)), draft);
    if (!draft.finishReason) throw failed("The model's answer ended before it was complete.", true);
    return draft.reply();
  }
}
