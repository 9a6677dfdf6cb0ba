import { createRequire } from 'node:module';
import { shapeSchema } from '#config';
import type { Operation } from './endpoint.js';
import { ref, SCHEMAS, TEXT } from './schemas.js';

const content = (schemas: Record<string, object>): object =>
  Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema }]));

function describe({ path, summary, scopes, query, body, responses }: Operation): object {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({ name, in: 'path', required: true, schema: TEXT }));
  const inQuery = Object.entries((query && shapeSchema(query).properties) ?? {}).map(([name, schema]) => ({
    name,
    in: 'query',
    schema: schema as object,
  }));
  const answers = responses.map(([status, description, schema]) => [
    status,
    { description, content: schema && content({ 'application/json': schema }) },
  ]);
  return {
    summary,
    security: scopes.map((scope) => ({ apiKey: [scope] })),
    parameters: [...inPath, ...inQuery],
    requestBody: body && {
      content: content(typeof body === 'function' ? { 'application/json': shapeSchema(body) } : body),
    },
    responses: {
      ...Object.fromEntries(answers),
      default: { description: 'A problem document.', content: content({ 'application/problem+json': ref('Problem') }) },
    },
  };
}

export function openApiDocument(operations: readonly Operation[]): object {
  const { version } = createRequire(import.meta.url)('agent-reach/package.json') as { version: string };
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of operations)
    (paths[operation.path.replace(/:(\w+)/g, '{$1}')] ??= {})[operation.method.toLowerCase()] = describe(operation);
  return {
    openapi: '3.1.0',
    info: { title: 'Agent-Reach', version },
    paths,
    components: { schemas: SCHEMAS, securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } } },
  };
}
