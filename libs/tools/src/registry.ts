import { closest } from 'fastest-levenshtein';
import type { ToolDescription } from '#calls';
import { toolEffect, toolTimeoutMs, type ToolConfig } from '#config';
import type { ReachError } from '#events';
import { within } from '#support';
import type { Context } from './adapter.js';
import { Entry } from './entry.js';
import { failed, Failure, reportOf } from './failure.js';
import { Connections } from './http/connections.js';
import { compileProbe } from './http/probe.js';
import type { ToolRegistry, ToolRegistryOptions } from './port.js';
import { Secrets } from './secrets/secrets.js';

const MAX_ID_LENGTH = 256;
/** A server that has failed is tried again, but the catalogue does not wait out its whole discovery each time. */
const RECOVERY_WAIT_MS = 100;

function notRegistered(toolId: string, known: string[]): Error {
  const shown = toolId.slice(0, MAX_ID_LENGTH);
  const hint = known.length > 0 ? ` The nearest is ${closest(shown, known)}.` : '';
  return failed(`No tool is named ${shown}.${hint}`, false, { code: 'TOOL_NOT_REGISTERED', stage: 'resolve' });
}

function description(toolId: string, config: ToolConfig, inputSchema = config.inputSchema): ToolDescription {
  return {
    toolId,
    type: config.type,
    description: config.description,
    effect: toolEffect(config),
    inputSchema: inputSchema ?? { type: 'object' },
    timeoutMs: toolTimeoutMs(config),
    agents: config.agents,
    confirm: Boolean(config.confirm),
  };
}

/** Expects tools that have passed the config's checks. Discovery starts at once, in the background. */
export function openToolRegistry({ tools, dir, env, maxResultBytes, web }: ToolRegistryOptions): ToolRegistry {
  const secrets = new Secrets(tools, env, dir);
  const searchPath = env.PATH ?? '/usr/local/bin:/usr/bin:/bin';
  const context: Context = { tools, dir, searchPath, maxResultBytes, secrets, connections: new Connections(), web };
  const entries = new Map(tools.map((config) => [config.toolId, new Entry(config, context)]));
  const probes = new Map(tools.map((config) => [config.toolId, compileProbe(config, context)]));
  const servers = [...entries.values()]
    .filter(({ config }) => config.type === 'mcp')
    .sort((a, b) => b.config.toolId.length - a.config.toolId.length);
  const report = (thrown: unknown, toolId: string): ReachError => reportOf(thrown, toolId, secrets.redactor);

  async function describe(entry: Entry): Promise<ToolDescription[]> {
    const { toolId } = entry.config;
    const known = entry.error;
    try {
      const offered = await (known ? within(RECOVERY_WAIT_MS, entry.tools()) : entry.tools());
      if (!offered) throw new Failure(known!);
      return [...offered.values()].map((tool) => description(tool.id, tool.config, tool.inputSchema));
    } catch (thrown) {
      return [{ ...description(toolId, entry.config), error: report(thrown, toolId) }];
    }
  }

  for (const entry of entries.values()) void describe(entry);

  return {
    async resolve(toolId) {
      try {
        const entry = entries.get(toolId) ?? servers.find(({ config }) => toolId.startsWith(`${config.toolId}.`));
        const offered = await entry?.tools();
        return offered?.get(toolId) ?? report(notRegistered(toolId, [...(offered ?? entries).keys()]), toolId);
      } catch (thrown) {
        return report(thrown, toolId);
      }
    },
    async describe(entryIds = [...entries.keys()]) {
      return (
        await Promise.all([...entries.values()].filter(({ config }) => entryIds.includes(config.toolId)).map(describe))
      ).flat();
    },
    async probe(toolId) {
      try {
        if (!probes.has(toolId)) throw notRegistered(toolId, [...entries.keys()]);
        await probes.get(toolId)?.();
        return undefined;
      } catch (thrown) {
        return report(thrown, toolId).message;
      }
    },
    async close() {
      secrets.close();
      await Promise.all([...entries.values()].map((entry) => entry.close()));
      await context.connections.destroy();
    },
  };
}
