import { functionNames, toolResultText } from '#calls';
import type { Project } from '#config';
import { permanent, type ReachError } from '#events';
import { parseJson, stringifyJson } from '#json';
import type { Answer, Ask } from '#runtime';
import { optionalJson } from './events.js';
import { ToolFailure } from './failure.js';
import type { FakeTools, TestRun } from './types.js';

/** Answers an executor's calls from fakes, after the checks that a project's tools would get. */
export class Toolbox {
  private readonly fakes: Map<string, unknown>;
  private readonly toolIds = new Map<string, string>();

  private constructor(
    private readonly agent: string,
    fakes: FakeTools,
    private readonly declared?: { project: Project; config: typeof import('#config') },
  ) {
    this.fakes = new Map(Object.entries(fakes));
  }

  static async open(agent: string, fakes: FakeTools = {}, dir?: string): Promise<Toolbox> {
    if (dir === undefined) return new Toolbox(agent, fakes);
    const config = await import('#config');
    return new Toolbox(agent, fakes, { project: await config.loadProject(dir), config });
  }

  async call({ toolId: name, args: text, key, detach }: Extract<Ask, { op: 'call' }>, run: TestRun): Promise<Answer> {
    const toolId = this.toolIds.get(name) ?? name;
    const options = { ...(key !== undefined && { key }), ...(detach && { detach }) };
    run.calls.push({ toolId, args: parseJson(text), ...options });
    const refusal = this.refusalOf(toolId) ?? this.schemaRefusal(toolId, text);
    const fake = refusal ? new ToolFailure(refusal) : this.fakes.get(toolId);
    const data: unknown = typeof fake === 'function' ? await fake(parseJson(text), options) : fake;
    const error = data instanceof ToolFailure ? { toolId, ...data.error } : undefined;
    return { value: toolResultText({ error, costMs: 0 }, optionalJson(data)) };
  }

  definitions({ format, toolIds: named }: Extract<Ask, { op: 'definitions' }>): Answer {
    const offered = [...this.fakes.keys()].filter((id) => !this.refusalOf(id) && this.configOf(id)?.type !== 'model');
    const toolIds =
      named?.flatMap((id) => (id.endsWith('.*') ? offered.filter((one) => one.startsWith(id.slice(0, -1))) : id)) ??
      offered;
    const error = toolIds.map((toolId) => this.refusalOf(toolId)).find(Boolean);
    if (error) return { error };
    const definitions = [...functionNames(toolIds)].map(([name, toolId]) => {
      this.toolIds.set(name, toolId);
      const { description, inputSchema } = this.configOf(toolId) ?? {};
      const parameters = { type: 'object', properties: {}, ...inputSchema };
      return format === 'anthropic'
        ? { name, description, input_schema: parameters }
        : { type: 'function', function: { name, description, parameters } };
    });
    return { value: stringifyJson(definitions) };
  }

  private configOf(toolId: string): Project['tools'][number] | undefined {
    return this.declared?.project.tools.find((tool) => tool.toolId === toolId);
  }

  private refusalOf(toolId: string): ReachError | undefined {
    const tool = this.declared?.config.declaredTool(this.declared.project.tools, toolId);
    if (this.declared && !tool) return permanent('TOOL_NOT_REGISTERED', `The project has no tool named ${toolId}.`);
    if (tool?.agents?.includes(this.agent) === false)
      return permanent('TOOL_FORBIDDEN', `Agent "${this.agent}" may not call ${toolId}.`);
    return this.fakes.has(toolId) ? undefined : permanent('TOOL_NOT_REGISTERED', `The test has no fake for ${toolId}.`);
  }

  private schemaRefusal(toolId: string, args: string): ReachError | undefined {
    const schema = this.configOf(toolId)?.inputSchema;
    const validate = schema && this.declared!.config.compileInputSchema(schema);
    if (!validate || validate(JSON.parse(args))) return undefined;
    const { instancePath, params, message } = validate.errors![0]!;
    const path = instancePath.split('/').slice(1);
    const field = path.concat(params.missingProperty ?? params.additionalProperty ?? []).join('.') || undefined;
    return permanent('INVALID_ARGUMENTS', `${path.join('.') || 'The arguments'} ${message}.`, {
      stage: 'validate',
      field,
    });
  }
}
