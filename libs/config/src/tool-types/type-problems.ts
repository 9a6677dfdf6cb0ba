import { isJsonObject } from '#json';
import { AUTH_FIELDS, type AuthConfig } from './auth.js';
import { VARIABLE_NAME } from './common.js';
import type { ModelToolConfig } from './model.js';
import type { HttpToolConfig, McpToolConfig, ShellToolConfig, SqlToolConfig, ToolConfig } from './shapes.js';
import { bindStatement } from './statement.js';
import { webProblems } from './web.js';

export interface ToolProblem {
  path: (string | number)[];
  message: string;
}
type Problems = Iterable<ToolProblem>;

export const problem = (path: ToolProblem['path'], message: string): ToolProblem => ({ path, message });

const HEADER_NAME =
  /^(?!(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$)[\w!#$%&'*+.^`|~-]+$/i;
const NAMES = { headers: HEADER_NAME, metadata: /^[\w.-]+(?<!-bin)$/, env: VARIABLE_NAME, query: /./ };
const CALLER_VALUE = /(?<!\$)\$\{(payload|event)\b/;
const INTERPRETER = /(^|\/)((ba|da|z|k|a)?sh|node|python[\d.]*|perl|ruby)$/;
const SCRIPT_OPTION = /^(-[a-z]*[cep]|--eval|--print)$/;
const RESERVED_PARAMETERS = [
  'model',
  'messages',
  'system',
  'tools',
  'stream',
  'n',
  'max_tokens',
  'max_completion_tokens',
];

function* mapProblems(tool: ToolConfig): Problems {
  for (const [field, pattern] of Object.entries(NAMES)) {
    for (const [name, value] of Object.entries((tool as unknown as Record<string, object>)[field] ?? {})) {
      if (!pattern.test(name)) yield problem([field, name], `"${name}" cannot be set in ${field}.`);
      if (typeof value === 'object') yield problem([field, name], 'This must be a string.');
    }
  }
}

function* authProblems(auth: AuthConfig): Problems {
  const { required, optional } = AUTH_FIELDS[auth.type];
  const known: string[] = ['type', ...required, ...optional];
  for (const key of required) if (!auth[key]) yield problem(['auth'], `${auth.type} auth needs ${key}.`);
  for (const [key, value] of Object.entries(auth)) {
    if (value !== undefined && !known.includes(key)) yield problem(['auth', key], `${auth.type} auth has no ${key}.`);
  }
}

function* httpProblems({ method, bodyTemplate, bodyFormat }: HttpToolConfig): Problems {
  if (bodyTemplate === undefined) return;
  if (method === 'GET' || method === 'HEAD') yield problem(['bodyTemplate'], `A ${method} has no body. Use query.`);
  if (bodyFormat === 'form' && !isJsonObject(bodyTemplate) && typeof bodyTemplate !== 'string') {
    yield problem(['bodyTemplate'], 'A form body must be an object.');
  }
}

function* sqlProblems({ statement, params }: SqlToolConfig): Problems {
  if (/\$\{(payload|event|env|call)\b/.test(statement)) {
    yield problem(['statement'], 'A statement is not a template. Write ? and put the value in params.');
  }
  // The dialect is known only from the DSN, which is a secret.
  const counts = [bindStatement(statement, 'postgres').count, bindStatement(statement, 'mysql').count];
  if (params && !counts.includes(params.length)) {
    yield problem(['params'], `The statement has ${counts[0]} placeholders, and params has ${params.length} values.`);
  }
}

function* shellProblems({ command }: ShellToolConfig): Problems {
  for (const [at, argument] of command.entries()) {
    const isScript = SCRIPT_OPTION.test(command[at - 1] ?? '') && INTERPRETER.test(command[at - 2] ?? '');
    if (isScript && CALLER_VALUE.test(argument)) {
      yield problem(
        ['command', at],
        'A value inside a script would run as code. Pass it as a later argument or in env.',
      );
    }
  }
}

function* mcpProblems(tool: McpToolConfig): Problems {
  if (!tool.command === !tool.endpoint) yield problem([], 'An mcp tool needs either command or endpoint.');
  for (const key of tool.command ? (['headers', 'auth'] as const) : (['env', 'cwd'] as const)) {
    if (tool[key]) yield problem([key], `${key} goes with ${tool.command ? 'endpoint' : 'command'}.`);
  }
  if (tool.inputSchema) yield problem(['inputSchema'], "Set inputSchema for one of the server's tools, in tools.");
  const names = (tool.tools ?? []).map(({ name }) => name);
  for (const [at, name] of names.entries()) {
    if (names.indexOf(name) < at) yield problem(['tools', at, 'name'], `${name} is listed twice.`);
  }
}

function* modelProblems(tool: ModelToolConfig, all: readonly ToolConfig[]): Problems {
  if (tool.preset && tool.timeoutMs) yield problem(['preset'], 'Set preset or timeoutMs, not both.');
  for (const key of RESERVED_PARAMETERS) {
    if (tool.parameters?.[key] !== undefined) yield problem(['parameters', key], `${key} is set by the tool itself.`);
  }
  const models = new Map(all.flatMap((other) => (other.type === 'model' ? [[other.toolId, other] as const] : [])));
  for (const [at, toolId] of (tool.fallbacks ?? []).entries()) {
    const reached = new Set([toolId]);
    for (const id of reached) for (const next of models.get(id)?.fallbacks ?? []) reached.add(next);
    if (!models.has(toolId)) yield problem(['fallbacks', at], `There is no model tool named ${toolId}.`);
    else if (reached.has(tool.toolId)) yield problem(['fallbacks', at], `${toolId} leads back to ${tool.toolId}.`);
  }
}

/** The checks that belong to one type of tool. */
export function* typeProblems(tool: ToolConfig, all: readonly ToolConfig[]): Problems {
  yield* mapProblems(tool);
  if ('auth' in tool && tool.auth) yield* authProblems(tool.auth);
  if (tool.healthCheckPath && !('endpoint' in tool && tool.endpoint)) {
    yield problem(['healthCheckPath'], 'Only a tool with an endpoint can have a healthCheckPath.');
  }
  const needsTemplate = tool.idempotency === 'header' && (tool.type === 'sql' || tool.type === 'shell');
  if (needsTemplate && !JSON.stringify(tool).includes('${call.token}')) {
    yield problem(['idempotency'], 'The token is never sent. Pass ${call.token} as a parameter or an argument.');
  }
  if (tool.type === 'http') yield* httpProblems(tool);
  if (tool.type === 'sql') yield* sqlProblems(tool);
  if (tool.type === 'shell') yield* shellProblems(tool);
  if (tool.type === 'mcp') yield* mcpProblems(tool);
  if (tool.type === 'model') yield* modelProblems(tool, all);
  if (tool.type === 'web') yield* webProblems(tool, all);
}
