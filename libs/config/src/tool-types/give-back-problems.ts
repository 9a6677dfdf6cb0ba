import type { GiveBackConfig, QuotaConfig } from './common.js';
import type { ToolConfig } from './shapes.js';
import { problem, type ToolProblem } from './type-problems.js';

function quotaOf(id: string, all: readonly ToolConfig[]): QuotaConfig | undefined {
  for (const tool of all) {
    if (tool.type !== 'mcp' && tool.toolId === id) return tool.quota;
    if (tool.type === 'mcp' && id.startsWith(`${tool.toolId}.`))
      return tool.tools?.find(({ name }) => id === `${tool.toolId}.${name}`)?.quota ?? tool.quota;
  }
  return undefined;
}

/** It must name a share in the same terms as the quota that took it. */
export function* giveBackProblems(givesBack: GiveBackConfig, all: readonly ToolConfig[]): Iterable<ToolProblem> {
  const { toolId } = givesBack;
  const quota = quotaOf(toolId, all);
  if (!quota) return yield problem(['givesBack', 'toolId'], `There is no tool named ${toolId} with a quota.`);
  for (const field of ['name', 'key'] as const) {
    if (quota[field] && !givesBack[field])
      yield problem(['givesBack'], `The quota of ${toolId} has a ${field}, so givesBack needs one.`);
    if (!quota[field] && givesBack[field])
      yield problem(['givesBack', field], `The quota of ${toolId} has no ${field}.`);
  }
}
