import type { ModelToolConfig, ToolConfig } from '#config';
import type { Adapter, Context } from '../adapter.js';
import { compileCheck } from '../schema.js';
import { addUsage, ChainRun, NO_USAGE, worstCase, type Step } from './chain.js';
import { Link } from './link.js';
import { PROMPT_SCHEMA, promptOf } from './shape.js';

/** The tool, then each fallback followed by its own. No model is tried twice. */
function chainOf(
  config: ModelToolConfig,
  all: readonly ToolConfig[],
  chain = new Map<string, ModelToolConfig>(),
): ModelToolConfig[] {
  chain.set(config.toolId, config);
  for (const toolId of config.fallbacks ?? []) {
    const next = all.find((tool) => tool.toolId === toolId);
    if (next?.type === 'model' && !chain.has(toolId)) chainOf(next, all, chain);
  }
  return [...chain.values()];
}

export function openModel(config: ModelToolConfig, context: Context): Adapter<Step[]> {
  const links = chainOf(config, context.tools).map((model) => new Link(model, context));
  const fixedReply = links.find((link) => link.config.fallbackReply)?.config.fallbackReply;
  const check = compileCheck(PROMPT_SCHEMA);
  // The first model's own schema is the tool's, and has been checked.
  const ownChecks = links.map(({ config: { inputSchema } }, at) =>
    at > 0 ? inputSchema && compileCheck(inputSchema) : undefined,
  );
  return {
    inputSchema: PROMPT_SCHEMA,
    fill({ payload }) {
      check(payload);
      const prompt = promptOf(payload);
      return links.flatMap((link, at) => {
        try {
          ownChecks[at]?.(payload);
          return [{ link, plan: link.plan(prompt) }];
        } catch (error) {
          // A fallback that is disabled, or that does not take this prompt, is passed over.
          if (at > 0) return [];
          throw error;
        }
      });
    },
    maxUsage: (steps) => steps.map(worstCase).reduce(addUsage, NO_USAGE),
    send: (steps, call) => new ChainRun(call, context.secrets.redactor, fixedReply).run(steps),
  };
}
