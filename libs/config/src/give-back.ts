import { declaredTool } from './declared-tool.js';
import type { Finding } from './problem.js';
import type { GiveBackConfig, ToolConfig } from './tool-types/index.js';

/** It must name a share in the same terms as the quota that took it. */
export function giveBackFindings(givesBack: GiveBackConfig, all: readonly ToolConfig[]): Finding[] {
  const { toolId } = givesBack;
  const quota = declaredTool(all, toolId)?.quota;
  if (!quota) return [{ path: ['toolId'], message: `There is no tool named ${toolId} with a quota.` }];
  return (['name', 'key'] as const).flatMap((field) => {
    if (!quota[field] === !givesBack[field]) return [];
    return quota[field]
      ? { path: [], message: `The quota of ${toolId} has a ${field}, so givesBack needs one.` }
      : { path: [field], message: `The quota of ${toolId} has no ${field}.` };
  });
}
