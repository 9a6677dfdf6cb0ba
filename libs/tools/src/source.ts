import type { ToolConfig } from '#config';
import type { Adapter, Context } from './adapter.js';
import { openHttp } from './http/adapter.js';
import { AdaptedTool } from './tool.js';

/** The tools behind one entry of the config: one, or all that an MCP server offers. */
export interface Source {
  /** By id. Rejects with the reason why there are none. */
  tools(): Promise<ReadonlyMap<string, AdaptedTool>>;
  close(): Promise<void>;
}

async function openAdapter(config: Exclude<ToolConfig, { type: 'mcp' }>, context: Context): Promise<Adapter> {
  switch (config.type) {
    case 'http':
      return openHttp(config, context);
    default:
      throw new Error(`${config.type} tools cannot be opened.`);
  }
}

export async function openSource(config: ToolConfig, context: Context): Promise<Source> {
  if (config.type === 'mcp') throw new Error('mcp tools cannot be opened.');
  const adapter = await openAdapter(config, context);
  const tools = Promise.resolve(new Map([[config.toolId, new AdaptedTool(config.toolId, config, adapter, context)]]));
  return { tools: () => tools, close: async () => adapter.close?.() };
}
