import { messageOf } from '#support';
import { VARIABLE_NAME, type ToolPolicy } from './common.js';
import { toolEffect } from './defaults.js';
import { compileInputSchema } from './input-schema.js';
import type { ToolConfig } from './shapes.js';
import { policySites, requestSites, type TemplateSite } from './template-sites.js';
import { problem, typeProblems, type ToolProblem } from './type-problems.js';
import { TOOL_UNION_SCHEMAS } from './unions.js';

export type { ToolProblem };

function* siteProblems({ path, allowed, compile }: TemplateSite, reads: boolean): Iterable<ToolProblem> {
  try {
    for (const placeholder of compile().placeholders) {
      const [root, ...keys] = placeholder.path;
      const written = `\${${placeholder.path.join('.')}}`;
      if (!allowed.includes(root!)) {
        yield problem(path, `${written} cannot be used here. A placeholder here starts with ${allowed.join(', ')}.`);
      } else if (root === 'env' && (placeholder.optional || !VARIABLE_NAME.test(keys.join('.')))) {
        yield problem(path, `${written} must name one variable, which cannot be optional.`);
      } else if (root === 'call' && (reads || keys.join('.') !== 'token')) {
        yield problem(path, `${written} does not exist. There is only \${call.token}, and only for a write.`);
      }
    }
  } catch (error) {
    yield problem(path, messageOf(error));
  }
}

/** For a tool that the platform itself asks. */
function* readProblems(path: string[], readId: string, all: readonly ToolConfig[]): Iterable<ToolProblem> {
  const target = all.find(({ toolId }) => toolId === readId);
  if (target && target.type !== 'mcp') {
    if (toolEffect(target) !== 'read') yield problem(path, `${readId} is a write. This must be a read.`);
  } else if (!all.some(({ type, toolId }) => type === 'mcp' && readId.startsWith(`${toolId}.`))) {
    yield problem(path, `There is no tool named ${readId}.`);
  }
}

function* policyProblems(policy: ToolPolicy, reads: boolean, all: readonly ToolConfig[]): Iterable<ToolProblem> {
  for (const site of policySites(policy)) yield* siteProblems(site, reads);
  for (const key of ['idempotency', 'confirm'] as const) {
    const schema = TOOL_UNION_SCHEMAS[key];
    if (policy[key] !== undefined && !compileInputSchema(schema)(policy[key])) {
      yield problem([key], `${key} must be ${schema.description}.`);
    }
  }
  try {
    if (policy.inputSchema) compileInputSchema(policy.inputSchema);
  } catch (error) {
    yield problem(['inputSchema'], `This is not a valid JSON Schema: ${messageOf(error)}`);
  }
  const { idempotency, quota, proposeOnlyIf } = policy;
  if (typeof idempotency === 'object' && typeof idempotency?.precheck === 'string') {
    yield* readProblems(['idempotency', 'precheck'], idempotency.precheck, all);
  }
  if (proposeOnlyIf) {
    yield* readProblems(['proposeOnlyIf', 'toolId'], proposeOnlyIf.toolId, all);
    if (!policy.confirm) yield problem(['proposeOnlyIf'], 'proposeOnlyIf needs confirm beside it.');
  }
  if (quota?.stock !== undefined && quota.stockTemplate !== undefined) {
    yield problem(['quota'], 'Give stock or stockTemplate, not both.');
  }
  if (quota && (quota.stock ?? quota.stockTemplate ?? quota.perKey) === undefined) {
    yield problem(['quota'], 'A quota needs stock, perKey or both.');
  }
  if (quota && (quota.key === undefined) !== (quota.perKey === undefined)) {
    yield problem(['quota'], 'key and perKey go together.');
  }
  for (const key of ['keyTemplate', 'quota', 'givesBack'] as const) {
    if (reads && policy[key]) yield problem([key], `${key} applies to writes, and this tool is a read.`);
  }
}

/** What is wrong with a tool whose fields each have the right shape. Paths start inside the tool's entry. */
export function toolProblems(tool: ToolConfig, all: readonly ToolConfig[]): ToolProblem[] {
  const reads = toolEffect(tool) === 'read';
  const overrides = tool.type === 'mcp' ? (tool.tools ?? []) : [];
  return [
    ...requestSites(tool).flatMap((site) => [...siteProblems(site, reads)]),
    ...policyProblems(tool, reads, all),
    ...overrides.flatMap((policy, at) =>
      [...policyProblems(policy, (policy.effect ?? tool.effect) === 'read', all)].map(({ path, message }) =>
        problem(['tools', at, ...path], message),
      ),
    ),
    ...typeProblems(tool, all),
  ];
}
