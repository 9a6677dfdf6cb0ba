import { toolEffect, toolTimeoutMs, type ToolConfig } from './tool-types/index.js';

export interface DeclaredTool {
  /** The id of its entry, which is what is paused, probed and limited. */
  entryId: string;
  idempotency?: ToolConfig['idempotency'];
  quota?: ToolConfig['quota'];
  givesBack?: ToolConfig['givesBack'];
  agents?: string[];
  timeoutMs: number;
  /** False also where only the tool's server can tell. */
  writes: boolean;
}

/** What the config says of a tool that an executor names. An mcp entry `x` offers `x.*`. */
export function declaredTool(tools: readonly ToolConfig[], toolId: string): DeclaredTool | undefined {
  const plain = tools.find((tool) => tool.type !== 'mcp' && tool.toolId === toolId);
  if (plain) {
    const { agents, idempotency, quota, givesBack } = plain;
    return {
      entryId: toolId,
      idempotency,
      quota,
      givesBack,
      agents,
      timeoutMs: toolTimeoutMs(plain),
      writes: toolEffect(plain) === 'write',
    };
  }
  const [server] = tools
    .filter((tool) => tool.type === 'mcp')
    .filter((tool) => toolId.startsWith(`${tool.toolId}.`))
    .sort((a, b) => b.toolId.length - a.toolId.length);
  if (!server) return undefined;
  const name = toolId.slice(server.toolId.length + 1);
  const own = server.tools?.find((tool) => tool.name === name);
  if (server.onlyListed && !own && name !== '*') return undefined;
  const effect = own?.effect ?? server.effect;
  return {
    entryId: server.toolId,
    idempotency: own?.idempotency ?? server.idempotency,
    quota: own?.quota ?? server.quota,
    givesBack: own?.givesBack ?? server.givesBack,
    agents: own?.agents ?? server.agents,
    timeoutMs: own?.timeoutMs ?? toolTimeoutMs(server),
    writes: effect === 'write' || (effect === undefined && !server.trustReadOnlyHint && name !== '*'),
  };
}

export function toolNames(tools: readonly ToolConfig[]): string[] {
  return tools.flatMap((tool) => {
    if (tool.type !== 'mcp') return [tool.toolId];
    return ['*', ...(tool.tools ?? []).map(({ name }) => name)].map((name) => `${tool.toolId}.${name}`);
  });
}
