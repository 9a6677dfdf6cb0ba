import type { ToolConfig } from './shapes.js';
import { requestSites } from './template-sites.js';

/** The variables that one valid tool reads. */
export function toolVariables(tool: ToolConfig): string[] {
  const auth = 'auth' in tool ? tool.auth : undefined;
  const names = [
    ...requestSites(tool).flatMap((site) =>
      site.compile().placeholders.map(({ path }) => (path[0] === 'env' ? path[1] : undefined)),
    ),
    auth?.tokenEnv,
    auth?.passwordEnv,
    auth?.clientSecretEnv,
    tool.type === 'sql' ? tool.dsnEnv : undefined,
    tool.type === 'model' ? tool.apiKeyEnv : undefined,
  ];
  return [...new Set(names.filter((name) => typeof name === 'string'))];
}

/** Those without which it is disabled. */
export function requiredVariables(tool: ToolConfig): string[] {
  return toolVariables(tool.type === 'model' && tool.apiKeyOptional ? { ...tool, apiKeyEnv: undefined } : tool);
}

/** Every environment variable that the tools read, each also as `NAME_FILE`. */
export function secretNames(tools: readonly ToolConfig[]): string[] {
  return [...new Set(tools.flatMap(toolVariables).flatMap((name) => [name, `${name}_FILE`]))];
}
