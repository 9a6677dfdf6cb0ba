import { plainToInstance } from 'class-transformer';
import { getMetadataStorage } from 'class-validator';
import type { Shape } from './decorators.js';

/** The JSON Schema keywords that decorators turn into. */
export interface Keywords {
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'object' | 'array';
  enum?: unknown[];
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  minItems?: number;
  maxItems?: number;
  items?: Keywords;
  propertyNames?: Keywords;
}

export interface Field {
  required: boolean;
  keywords: Keywords;
  /** The shape of the value itself, of a list's items, or of a record's values. */
  shape?: Shape;
}

type Rule = ReturnType<ReturnType<typeof getMetadataStorage>['getTargetValidationMetadatas']>[number];

const KEYWORDS: Record<string, (...constraints: never[]) => Keywords> = {
  isString: () => ({ type: 'string' }),
  isInt: () => ({ type: 'integer' }),
  isNumber: () => ({ type: 'number' }),
  isBoolean: () => ({ type: 'boolean' }),
  isObject: () => ({ type: 'object' }),
  isArray: () => ({ type: 'array' }),
  isIn: (values: unknown[]) => ({ enum: values }),
  isPositive: () => ({ exclusiveMinimum: 0 }),
  min: (minimum: number) => ({ minimum }),
  max: (maximum: number) => ({ maximum }),
  isNotEmpty: () => ({ minLength: 1 }),
  isLength: (minLength: number, maxLength: number) => ({ minLength, maxLength }),
  matches: (pattern: RegExp) => ({ pattern: pattern.source }),
  arrayNotEmpty: () => ({ minItems: 1 }),
  arrayMaxSize: (maxItems: number) => ({ maxItems }),
  recordOf: (_shape: Shape, keys: RegExp) => ({ type: 'object', propertyNames: { pattern: keys.source } }),
};

function apply(field: Field, owner: Shape, { type, name = '', propertyName, constraints = [], each }: Rule): void {
  if (type === 'conditionalValidation') field.required = false;
  if (name === 'recordOf') field.shape = constraints[0] as Shape;
  if (type === 'nestedValidation') {
    // class-transformer has no public way to read @Type, other than to see what it builds.
    const built = plainToInstance(owner, { [propertyName]: {} }) as Record<string, object>;
    field.shape = built[propertyName]!.constructor as Shape;
  }
  if (type !== 'customValidation') return;
  const toKeywords = KEYWORDS[name];
  if (!toKeywords) throw new TypeError(`${owner.name}.${propertyName} uses ${name}, which KEYWORDS must list.`);
  Object.assign(each ? (field.keywords.items ??= {}) : field.keywords, toKeywords(...(constraints as never[])));
}

const known = new Map<Shape, Map<string, Field>>();

/** What a shape's decorators say, for error messages and for JSON Schemas alike. */
export function fieldsOf(shape: Shape): ReadonlyMap<string, Field> {
  let fields = known.get(shape);
  if (fields) return fields;
  fields = new Map();
  for (const rule of getMetadataStorage().getTargetValidationMetadatas(shape, '', false, false)) {
    const field = fields.get(rule.propertyName) ?? { required: true, keywords: {} };
    fields.set(rule.propertyName, field);
    apply(field, shape, rule);
  }
  known.set(shape, fields);
  return fields;
}
