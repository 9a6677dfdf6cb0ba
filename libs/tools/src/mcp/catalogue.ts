import type { McpToolConfig } from '#config';
import { messageOf } from '#support';
import type { Context } from '../adapter.js';
import { failed } from '../failure.js';
import { AdaptedTool } from '../tool.js';
import { openMcpTool } from './adapter.js';
import type { Tool } from './sdk.js';
import type { Session } from './session.js';

export type Catalogue = ReadonlyMap<string, AdaptedTool>;

/** The server's entry, with what it says of the tool and then what is set for the tool laid over it. */
function configOf(server: McpToolConfig, tool: Tool): McpToolConfig {
  const { name: _name, ...policy } = server.tools?.find(({ name }) => name === tool.name) ?? { name: '' };
  const isHinted = server.trustReadOnlyHint && tool.annotations?.readOnlyHint;
  return {
    ...server,
    description: tool.description ?? server.description,
    inputSchema: tool.inputSchema,
    effect: isHinted ? 'read' : (server.effect ?? 'write'),
    ...Object.fromEntries(Object.entries(policy).filter(([, value]) => value !== undefined)),
  };
}

/** Throws rather than leave a tool out, or let a guard miss its tool through a misspelt name. */
export function catalogueOf(
  server: McpToolConfig,
  listed: Tool[],
  context: Context,
  connected: () => Promise<Session>,
): Catalogue {
  // A server may put its credential in a description or a default.
  const offered = JSON.parse(context.secrets.redactor.json(JSON.stringify(listed))) as Tool[];
  const named = (server.tools ?? []).map(({ name }) => name);
  const missing = named.filter((name) => !offered.some((tool) => tool.name === name));
  if (missing.length > 0) throw failed(`It does not offer ${missing.join(', ')}.`, false);

  const catalogue = new Map<string, AdaptedTool>();
  for (const tool of offered.filter(({ name }) => !server.onlyListed || named.includes(name))) {
    const id = `${server.toolId}.${tool.name}`;
    const config = configOf(server, tool);
    try {
      catalogue.set(id, new AdaptedTool(id, config, openMcpTool(tool, config, connected), context));
    } catch (error) {
      throw failed(`The inputSchema of ${tool.name} is not valid: ${messageOf(error)}`, false);
    }
  }
  return catalogue;
}
