import { writeFile } from 'node:fs/promises';
import type { CatalogueEntry } from '#calls';
import { counted } from '#views';
import { connect, type Page } from '../api/client.js';
import { CommandError } from '../errors.js';
import type { ApiOptions } from '../options.js';
import { block, member, quoted, SchemaTypes } from '../project/schema-type.js';
import { show } from '../terminal/output.js';

type Described = Pick<CatalogueEntry, 'toolId' | 'type' | 'description' | 'error'> & { inputSchema?: object };

async function fromGateway(options: ApiOptions): Promise<CatalogueEntry[]> {
  return (await connect(options).get<Page<CatalogueEntry>>('/v1/tools')).items;
}

/** Only a running tool-proxy can ask an MCP server what it offers. */
async function fromProject(options: ApiOptions): Promise<Described[]> {
  const { tools } = await (await import('#config')).loadProject(options.dir);
  const servers = tools.filter(({ type }) => type === 'mcp').map(({ toolId }) => toolId);
  if (servers.length === 0) return tools;
  const live = await fromGateway(options).catch((error: unknown) => {
    if (!(error instanceof CommandError)) throw error;
    throw new CommandError(`The tools of ${servers.join(', ')} can only be listed by a gateway. ${error.message}`);
  });
  const discovered = live.filter(({ entryId }) => servers.includes(entryId));
  const unknown = servers.find((server) => !discovered.some(({ entryId }) => entryId === server));
  if (unknown) throw new CommandError(`The gateway lists no tool of the MCP server ${unknown}.`);
  return [...tools.filter(({ type }) => type !== 'mcp'), ...discovered];
}

function declarationsOf(tools: readonly Described[]): string {
  const types = new SchemaTypes();
  const members = tools
    .toSorted((a, b) => (a.toolId < b.toolId ? -1 : 1))
    .map(({ toolId, inputSchema, description }) => member(quoted(toolId), types.typeOf(inputSchema), description));
  return [
    '// Written by `reach tools types`. Run it again when a tool changes.',
    "import type {} from 'agent-reach/sdk';",
    '',
    ...types.aliases.flatMap((alias) => [alias, '']),
    `declare module 'agent-reach/sdk' ${block([`interface ReachTools ${block(members)}`])}`,
  ].join('\n');
}

export async function toolTypes(options: ApiOptions & { out?: string; gateway?: boolean }): Promise<void> {
  const tools = await (options.gateway ? fromGateway(options) : fromProject(options));
  const broken = tools.find(({ error, type }) => error && type === 'mcp');
  if (broken) throw new CommandError(`The tools of ${broken.toolId} cannot be listed: ${broken.error!.message}`);
  const [declarations, { out }] = [declarationsOf(tools), options];
  if (out !== undefined) {
    await writeFile(out, `${declarations}\n`).catch((error: Error) => {
      throw new CommandError(`Cannot write the types: ${error.message}`);
    });
  }
  show(options, { toolIds: tools.map(({ toolId }) => toolId), declarations }, () =>
    out === undefined ? declarations.split('\n') : `Wrote the types of ${counted(tools.length, 'tool')} to ${out}.`,
  );
}
