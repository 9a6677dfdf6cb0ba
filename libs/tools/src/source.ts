import type { ToolConfig } from '#config';
import type { Adapter, Context } from './adapter.js';
import { openHttp } from './http/adapter.js';
import { openShell } from './shell/adapter.js';
import { AdaptedTool } from './tool.js';

/** The tools behind one entry of the config: one, or all that an MCP server offers. */
export interface Source {
  /** By id. Rejects with the reason why there are none. */
  tools(): Promise<ReadonlyMap<string, AdaptedTool>>;
  close(): Promise<void>;
}

/** Drivers are optional or heavy, so each is loaded when a tool needs it. */
async function openAdapter(config: Exclude<ToolConfig, { type: 'mcp' }>, context: Context): Promise<Adapter> {
  switch (config.type) {
    case 'http':
      return openHttp(config, context);
    case 'shell':
      return openShell(config, context);
    case 'sql':
      return (await import('./sql/adapter.js')).openSql(config, context);
    case 'grpc':
      return (await import('./grpc/adapter.js')).openGrpc(config, context);
    case 'web':
      return (await import('./web/adapter.js')).openWeb(config, context);
    case 'model':
      return (await import('./model/adapter.js')).openModel(config, context);
  }
}

export async function openSource(config: ToolConfig, context: Context): Promise<Source> {
  if (config.type === 'mcp') return (await import('./mcp/source.js')).openMcp(config, context);
  const adapter = await openAdapter(config, context);
  const tools = Promise.resolve(new Map([[config.toolId, new AdaptedTool(config.toolId, config, adapter, context)]]));
  return { tools: () => tools, close: async () => adapter.close?.() };
}
