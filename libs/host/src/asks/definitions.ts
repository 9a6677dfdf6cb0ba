import { functionNames, type CatalogueEntry } from '#calls';
import { declaredTool } from '#config';
import { permanent } from '#events';
import { parseVerbatim, stringifyJson } from '#json';
import type { Answer, Ask } from '#runtime';
import type { Asks } from './asks.js';

/** Gives an agent its tools in the form that a model's API takes, and reads the model's names for them back. */
export class Definitions {
  private readonly toolIds = new Map<string, string>();

  constructor(private readonly asks: Asks) {}

  toolIdOf(name: string): string {
    return this.toolIds.get(name) ?? name;
  }

  async list({ format, toolIds }: Extract<Ask, { op: 'definitions' }>): Promise<Answer> {
    if (format !== 'openai' && format !== 'anthropic') {
      return {
        error: permanent('INVALID_ARGUMENTS', 'The format must be "openai" or "anthropic".', { field: 'format' }),
      };
    }
    const { host, run } = this.asks.execution;
    const { tools } = host.platform.project;
    const mayCall = ({ agents }: { agents?: string[] }): boolean => agents?.includes(run.agent) ?? true;
    // Only the servers that are needed are asked, so that a dead one delays nobody else.
    const entryIds =
      toolIds?.map((toolId) => declaredTool(tools, toolId)?.entryId ?? toolId) ??
      (tools.length > 0 ? tools.filter(mayCall).map(({ toolId }) => toolId) : undefined);
    const { reply, body } = await this.asks.request({ op: 'describe', entryIds }, undefined, true);
    if ('error' in reply && reply.error) return { error: reply.error };

    const entries = (parseVerbatim(body!) as CatalogueEntry[]).filter(mayCall);
    // Going on with fewer tools would have the model make do without telling anyone.
    const broken = entries.find(({ error, type }) => error && (toolIds || type !== 'model'));
    if (broken) return { error: broken.error };
    const isNamed = (entry: CatalogueEntry, toolId: string): boolean =>
      toolId === entry.toolId || toolId === `${entry.entryId}.*`;
    const missing = toolIds?.find((toolId) => !entries.some((entry) => isNamed(entry, toolId)));
    if (missing)
      return {
        error: permanent('TOOL_NOT_REGISTERED', `Agent "${run.agent}" has no tool named ${missing}.`, {
          toolId: missing,
        }),
      };

    const chosen = entries.filter(
      (entry) => toolIds?.some((toolId) => isNamed(entry, toolId)) ?? entry.type !== 'model',
    );
    const definitions = [...functionNames(chosen.map(({ toolId }) => toolId))].map(([name, toolId], index) => {
      const { description, inputSchema } = chosen[index]!;
      const schema = { type: 'object', properties: {}, ...inputSchema };
      this.toolIds.set(name, toolId);
      return format === 'openai'
        ? { type: 'function', function: { name, description, parameters: schema } }
        : { name, description, input_schema: schema };
    });
    return { value: stringifyJson(definitions) };
  }
}
