import type { Principal } from '../http/api-keys.js';

type Key = Pick<Principal, 'name' | 'tools'>;

/** The name under which a key calls tools, for a tool's `agents` and in records. */
export function agentOf({ name }: Key): string {
  return `mcp.${name}`;
}

/** A key's `tools` are ids, or `prefix.*`. A key without the list may call any. */
export function keyAllows({ tools }: Key, toolId: string): boolean {
  return tools?.some((item) => (item.endsWith('.*') ? toolId.startsWith(item.slice(0, -1)) : toolId === item)) ?? true;
}

/** Whether an MCP server with this id could offer a tool that the key allows. */
export function keyReaches(key: Key, serverId: string): boolean {
  return keyAllows(key, `${serverId}.`) || key.tools!.some((item) => item.startsWith(`${serverId}.`));
}
