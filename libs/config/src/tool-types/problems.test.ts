import { secretNames, toolEffect, toolProblems, toolTimeoutMs } from './index.js';

const http = { toolId: 't', type: 'http', endpoint: 'https://api.example.com/x' };
const sql = { toolId: 't', type: 'sql', dsnEnv: 'DSN', statement: 'select ?' };
const model = { toolId: 't', type: 'model', provider: 'openai', endpoint: '${env.URL}', model: 'm' };
const mcp = { toolId: 't', type: 'mcp', command: ['server'] };
const others = [
  { ...http, toolId: 'write' },
  { ...model, toolId: 'back', fallbacks: ['t'] },
];

it.each([
  [{ ...http, endpoint: 'https://${payload.host}/x' }, 'endpoint', /origin/],
  [{ ...http, endpoint: 'https://example.com${payload.rest}' }, 'endpoint', /origin/],
  [{ ...http, endpoint: '${env.BASE}${event.source}' }, 'endpoint', /origin/],
  [{ ...http, endpoint: '${payload.url}' }, 'endpoint', /origin/],
  [{ ...http, endpoint: 'example.com/x' }, 'endpoint', /must start with/],
  [{ ...http, headers: { a: '${paylod.x}' } }, 'headers.a', /cannot be used here/],
  [{ ...http, headers: { Host: 'x' } }, 'headers.Host', /cannot be set/],
  [{ ...http, bodyTemplate: { a: ['${payload.x'] } }, 'bodyTemplate', /not a placeholder/],
  [{ ...http, bodyTemplate: '${env}' }, 'bodyTemplate', /one variable/],
  [{ ...http, method: 'GET', bodyTemplate: {} }, 'bodyTemplate', /no body/],
  [{ ...http, method: 'GET', query: { t: '${call.token}' } }, 'query.t', /only for a write/],
  [{ ...http, keyTemplate: '${env.KEY}' }, 'keyTemplate', /cannot be used here/],
  [{ ...http, quota: { perKey: 1 } }, 'quota', /go together/],
  [{ ...http, inputSchema: { type: 'text' } }, 'inputSchema', /not a valid JSON Schema/],
  [{ ...http, idempotency: 'yes' }, 'idempotency', /must be "header"/],
  [{ ...http, idempotency: { precheck: 'nope' } }, 'idempotency.precheck', /no tool named nope/],
  [{ ...http, idempotency: { precheck: 'write' } }, 'idempotency.precheck', /must be a read/],
  [{ ...http, quota: { stockTemplate: '${payload.stock}' } }, 'quota.stockTemplate', /cannot be used here/],
  [{ ...http, quota: { stock: 1, stockTemplate: '${event.payload.stock}' } }, 'quota', /not both/],
  [{ ...http, proposeOnlyIf: { toolId: 'back', result: {} } }, 'proposeOnlyIf', /needs confirm/],
  [{ ...http, confirm: true, proposeOnlyIf: { toolId: 'write', result: {} } }, 'proposeOnlyIf.toolId', /be a read/],
  [{ ...http, confirm: 'always' }, 'confirm', /must be true/],
  [{ ...http, auth: { type: 'bearer' } }, 'auth', /needs tokenEnv/],
  [{ ...sql, statement: 'select ${payload.x}' }, 'statement', /not a template/],
  [{ ...sql, statement: 'delete from a', idempotency: 'header' }, 'idempotency', /never sent/],
  [{ ...sql, params: [1, 2] }, 'params', /1 placeholders/],
  [{ ...sql, healthCheckPath: '/up' }, 'healthCheckPath', /endpoint/],
  [{ toolId: 't', type: 'shell', command: ['${payload.x}'] }, 'command.0', /cannot be used here/],
  [{ toolId: 't', type: 'shell', command: ['/bin/sh', '-c', 'echo ${payload.x}'] }, 'command.2', /run as code/],
  [{ ...mcp, endpoint: 'https://example.com' }, '', /either command or endpoint/],
  [{ ...mcp, tools: [{ name: 'a', keyTemplate: '${x' }] }, 'tools.0.keyTemplate', /not a placeholder/],
  [{ ...model, fallbacks: ['write'] }, 'fallbacks.0', /no model tool/],
  [{ ...model, fallbacks: ['back'] }, 'fallbacks.0', /leads back/],
  [{ ...model, parameters: { n: 4 } }, 'parameters.n', /set by the tool/],
])('finds the problem in %j', (tool, path, message) => {
  const found = toolProblems(tool, [tool, ...others]).map((problem) => [problem.path.join('.'), problem.message]);
  expect(found).toEqual([[path, expect.stringMatching(message)]]);
});

it.each([
  [http, 'write', 30_000],
  [{ ...http, method: 'HEAD', timeoutMs: 5 }, 'read', 5],
  [{ ...sql, statement: "-- update\n WITH a AS (select 'delete') select * from a" }, 'read', 30_000],
  [{ ...sql, statement: 'with a as (delete from b returning 1) select * from a' }, 'write', 30_000],
  [{ ...sql, effect: 'write' }, 'write', 30_000],
  [model, 'read', 240_000],
  [{ ...model, preset: 'short' }, 'read', 120_000],
])('gives %j its defaults', (tool, effect, timeoutMs) => {
  expect([toolEffect(tool), toolTimeoutMs(tool)]).toEqual([effect, timeoutMs]);
});

it('names every variable that tools read', () => {
  const tools = [
    { ...http, bodyTemplate: [{ a: '${env.BODY}' }], auth: { type: 'bearer', tokenEnv: 'KEY' } },
    sql,
    sql,
  ];
  expect(secretNames(tools)).toEqual(['BODY', 'BODY_FILE', 'KEY', 'KEY_FILE', 'DSN', 'DSN_FILE']);
});
