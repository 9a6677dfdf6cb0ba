import { functionNames, type CatalogueEntry } from '#calls';
import { declaredTool, toolNames, type ToolConfig } from '#config';
import { permanent, type ReachError } from '#events';
import { digest, parseVerbatim, stringifyJson, type JsonText } from '#json';
import type { Answer, Ask } from '#runtime';
import type { Asks } from './asks.js';

type DefinitionsAsk = Extract<Ask, { op: 'definitions' }>;

interface Listed {
  names: [name: string, toolId: string][];
  definitions: JsonText;
}

const declaredNames = new WeakMap<readonly ToolConfig[], Map<string, string>>();

/** Gives an agent its tools in the form that a model's API takes, and reads the model's names for them back. */
export class Definitions {
  private toolIds: Map<string, string> | undefined;

  constructor(private readonly asks: Asks) {}

  /** The config's own names serve an executor that kept its definitions from an earlier execution. */
  toolIdOf(name: string): string {
    const { tools } = this.asks.execution.host.platform.project;
    let declared = declaredNames.get(tools);
    if (!declared) declaredNames.set(tools, (declared = functionNames(toolNames(tools))));
    return this.toolIds?.get(name) ?? declared.get(name) ?? name;
  }

  /** Definitions are part of a prompt, so they are replayed like a read: a changed tool must not change a past answer. */
  async list(ask: DefinitionsAsk): Promise<Answer> {
    const { memory } = this.asks;
    const key = `definitions.${digest(JSON.stringify([ask.format, ask.toolIds]))}`;
    const recalled = memory.replay(key);
    const listed = recalled ? (JSON.parse(recalled.value) as Listed) : await this.describe(ask);
    if ('code' in listed) return { error: listed };
    if (!recalled) memory.note({ key, kind: 'read', value: JSON.stringify(listed) });
    for (const [name, toolId] of listed.names) (this.toolIds ??= new Map()).set(name, toolId);
    return { value: listed.definitions };
  }

  private async describe({ format, toolIds }: DefinitionsAsk): Promise<Listed | ReachError> {
    if (format !== 'openai' && format !== 'anthropic')
      return permanent('INVALID_ARGUMENTS', 'The format must be "openai" or "anthropic".', { field: 'format' });
    const { host, run } = this.asks.execution;
    const { tools } = host.platform.project;
    const mayCall = ({ agents }: { agents?: string[] }): boolean => agents?.includes(run.agent) ?? true;
    // Only the servers that are needed are asked, so that a dead one delays nobody else.
    const entryIds =
      toolIds?.map((toolId) => declaredTool(tools, toolId)?.entryId ?? toolId) ??
      (tools.length > 0 ? tools.filter(mayCall).map(({ toolId }) => toolId) : undefined);
    const { reply, body } = await this.asks.request({ op: 'describe', entryIds }, undefined, true);
    if ('error' in reply && reply.error) return reply.error;

    const entries = (parseVerbatim(body!) as CatalogueEntry[]).filter(mayCall);
    // Going on with fewer tools would have the model make do without telling anyone.
    const broken = entries.find(({ error, type }) => error && (toolIds || type !== 'model'));
    if (broken) return broken.error!;
    const isNamed = (entry: CatalogueEntry, toolId: string): boolean =>
      toolId === entry.toolId || toolId === `${entry.entryId}.*`;
    const missing = toolIds?.find((toolId) => !entries.some((entry) => isNamed(entry, toolId)));
    if (missing)
      return permanent('TOOL_NOT_REGISTERED', `Agent "${run.agent}" has no tool named ${missing}.`, {
        toolId: missing,
      });

    const chosen = entries.filter(
      (entry) => toolIds?.some((toolId) => isNamed(entry, toolId)) ?? entry.type !== 'model',
    );
    const names = [...functionNames(chosen.map(({ toolId }) => toolId))];
    const definitions = names.map(([name], index) => {
      const { description, inputSchema } = chosen[index]!;
      const schema = { type: 'object', properties: {}, ...inputSchema };
      return format === 'openai'
        ? { type: 'function', function: { name, description, parameters: schema } }
        : { name, description, input_schema: schema };
    });
    return { names, definitions: stringifyJson(definitions) };
  }
}
