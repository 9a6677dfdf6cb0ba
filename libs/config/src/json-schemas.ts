import type { JsonObject } from '#json';
import { MatchWhenConfig, RoutesFile } from './route-shapes.js';
import { DEFAULT_SETTINGS, SettingsFile } from './settings.js';
import type { Shape } from './shape/decorators.js';
import { fieldsOf, type Field } from './shape/fields.js';
import { SourcesFile } from './sources.js';
import { TOOL_SHAPES, TOOL_UNION_SCHEMAS, ToolPolicy } from './tool-types/index.js';
import { ToolsFile } from './tools.js';
import { TRIGGER_SHAPES } from './trigger-shapes.js';

const TEST = { $ref: '#/definitions/test' };
const BOUND = { anyOf: [{ type: 'number' }, { type: 'string' }] };
const TEST_DEFINITION = {
  description: 'A value means equal, and a list any of. An object holds operators and nested fields.',
  anyOf: [
    ...['string', 'number', 'boolean', 'null'].map((type) => ({ type })),
    { type: 'array', minItems: 1, items: TEST },
    {
      type: 'object',
      properties: {
        $prefix: { type: 'string' },
        $exists: { type: 'boolean' },
        $not: TEST,
        $gt: BOUND,
        $gte: BOUND,
        $lt: BOUND,
        $lte: BOUND,
        $regex: { type: 'string' },
      },
      patternProperties: { '^([^$]|\\$\\$|$)': TEST },
      additionalProperties: false,
    },
  ],
};

/** The fields that take one of several shapes, which decorators cannot express. */
function unionSchema(owner: Shape, key: string): JsonObject | undefined {
  if (owner === MatchWhenConfig) return TEST;
  if (owner.prototype instanceof ToolPolicy) return (TOOL_UNION_SCHEMAS as Record<string, JsonObject>)[key];
  if (owner === SettingsFile && key === 'triggers') return listByType(TRIGGER_SHAPES);
  return owner === ToolsFile && key === 'tools' ? listByType(TOOL_SHAPES) : undefined;
}

function listByType(shapes: Record<string, Shape>): JsonObject {
  const allOf = Object.entries(shapes).map(([type, shape]) => ({
    if: { required: ['type'], properties: { type: { const: type } } },
    then: shapeSchema(shape),
  }));
  const properties = { type: { enum: Object.keys(shapes) } };
  return { type: 'array', items: { type: 'object', required: ['type'], properties, allOf } };
}

function fieldSchema({ keywords, shape }: Field, fallback: unknown): JsonObject {
  if (!shape) return { ...keywords, default: fallback };
  if (keywords.type === 'array') return { ...keywords, items: shapeSchema(shape) };
  if (keywords.propertyNames) return { ...keywords, additionalProperties: shapeSchema(shape) };
  return shapeSchema(shape, fallback as JsonObject | undefined);
}

export function shapeSchema(shape: Shape, defaults: JsonObject = {}): JsonObject {
  const fields = [...fieldsOf(shape)];
  const required = fields.filter(([, field]) => field.required).map(([key]) => key);
  const properties = fields.map(([key, field]) => [key, unionSchema(shape, key) ?? fieldSchema(field, defaults[key])]);
  return {
    type: 'object',
    ...(required.length > 0 && { required }),
    properties: Object.fromEntries(properties),
    additionalProperties: false,
  };
}

/** The text of each file in schemas/, by name. */
export function jsonSchemas(): Record<string, string> {
  const text = (title: string, schema: JsonObject): string =>
    `${JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', title, ...schema }, undefined, 2)}\n`;
  return {
    'reach.config.schema.json': text('Agent-Reach settings', shapeSchema(SettingsFile, DEFAULT_SETTINGS)),
    'routes.schema.json': text('Agent-Reach routes', {
      ...shapeSchema(RoutesFile),
      definitions: { test: TEST_DEFINITION },
    }),
    'sources.schema.json': text('Agent-Reach web sources', shapeSchema(SourcesFile)),
    'tools.schema.json': text('Agent-Reach tools', shapeSchema(ToolsFile)),
  };
}
