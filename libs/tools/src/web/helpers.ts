import type { WebToolConfig } from '#config';
import type { Usage } from '#events';
import { MAX_SHOWN_LENGTH, modelPrompt, type FieldRule, type Wishes } from '#web';
import type { Context } from '../adapter.js';
import type { Call } from '../call.js';
import { failed, Failure } from '../failure.js';
import type { Tool } from '../port.js';
import { openSource } from '../source.js';

/** The model and the transcriber that a web tool falls back on, inside its own call. */
export interface Helpers {
  /** Undefined if no model would be asked about these rules. */
  maxUsage(rules: readonly FieldRule[]): Usage | undefined;
  of(call: Call, rules: readonly FieldRule[]): Pick<Wishes, 'askModel' | 'transcribe'>;
  close(): Promise<void>;
}

/** Three bytes a character, the most that UTF-8 needs for a code unit. */
const LARGEST_PAGE = '文'.repeat(MAX_SHOWN_LENGTH);

async function textFrom(tool: Tool, args: object, call: Call): Promise<string> {
  const prepared = tool.prepare(args);
  if ('code' in prepared) throw new Failure(prepared);
  const { correlationId, admitModel } = call.options;
  const timeoutMs = Math.min(tool.timeoutMs, call.remainingMs);
  const sent = await prepared.send({ timeoutMs, signal: call.signal, correlationId, admitModel });
  call.usage = sent.usage ?? call.usage;
  if (!sent.ok) throw new Failure(sent.error);
  const data = JSON.parse(sent.data) as string | { text?: unknown } | null;
  const text = typeof data === 'string' ? data : data?.text;
  if (typeof text !== 'string') throw failed(`${tool.id} answered with neither text nor { text }.`, false);
  return text;
}

export async function openHelpers(config: WebToolConfig, context: Context): Promise<Helpers> {
  const used = context.tools.filter(({ toolId }) => toolId === config.model || toolId === config.transcriber);
  const sources = await Promise.all(used.map((helper) => openSource(helper, context)));
  const tools = new Map((await Promise.all(sources.map((source) => source.tools()))).flatMap((own) => [...own]));
  const transcriber = tools.get(config.transcriber ?? '');
  // A call that may ask a model is charged as one, so a plain fetch never does.
  const modelFor = (rules: readonly FieldRule[]): Tool | undefined =>
    rules.some(({ required }) => required) ? tools.get(config.model ?? '') : undefined;
  return {
    maxUsage(rules) {
      const prepared = modelFor(rules)?.prepare(modelPrompt([...rules, { name: 'text' }], LARGEST_PAGE));
      if (prepared && 'code' in prepared) throw new Failure(prepared);
      return prepared?.maxUsage;
    },
    of(call, rules) {
      const model = modelFor(rules);
      return {
        askModel: model && ((prompt) => textFrom(model, prompt, call)),
        transcribe: transcriber && ((audio) => textFrom(transcriber, audio, call)),
      };
    },
    close: async () => void (await Promise.all(sources.map((source) => source.close()))),
  };
}
