import { validateSync } from 'class-validator';
import { isJsonObject, type JsonObject } from '#json';
import { under, type Finding } from '../problem.js';
import { didYouMean } from '../suggest.js';
import type { Shape } from './decorators.js';
import { fieldsOf, type Field } from './fields.js';
import { wrongValue } from './words.js';

/** Validates one level. Nested objects are emptied, since class-validator trusts any `constructor` key in them. */
function invalidKeys(shape: Shape, value: JsonObject): Set<string> {
  const instance = new shape() as JsonObject;
  for (const [key, field] of fieldsOf(shape)) {
    const inner = value[key];
    if (!field.shape || typeof inner !== 'object' || inner === null) instance[key] = inner;
    else instance[key] = Array.isArray(inner) ? inner.map(() => ({})) : {};
  }
  const errors = validateSync(instance, { forbidUnknownValues: false, dismissDefaultMessages: true });
  return new Set(errors.map((error) => error.property));
}

function nestedFindings({ shape, keywords }: Field, value: unknown): Finding[] {
  if (!shape || value === undefined) return [];
  if (Array.isArray(value)) return value.flatMap((item, at) => under([at], shapeFindings(shape, item)));
  if (!keywords.propertyNames) return shapeFindings(shape, value);
  const names = new RegExp(keywords.propertyNames.pattern!, 'u');
  return Object.entries(value as JsonObject).flatMap(([name, item]) =>
    under(
      [name],
      names.test(name) ? shapeFindings(shape, item) : [{ path: [], message: `must match ${names.source}` }],
    ),
  );
}

/** Everything that keeps a parsed value from being of a shape. The value itself is left as it is. */
export function shapeFindings(shape: Shape, value: unknown): Finding[] {
  if (!isJsonObject(value)) return [{ path: [], message: wrongValue({ type: 'object' }, value) }];
  const fields = fieldsOf(shape);
  const invalid = invalidKeys(shape, value);
  const unknown = Object.keys(value)
    .filter((key) => !fields.has(key))
    .map((key) => ({
      path: [key],
      message: `unknown key${didYouMean(key, fields.keys()) || `; the keys here are ${[...fields.keys()].join(', ')}`}`,
    }));
  const wrong = [...fields].flatMap(([key, field]) => {
    // IsOptional lets null by, but an `agents:` left blank must not come to mean every agent.
    const blank = value[key] === null && Object.keys(field.keywords).length > 0;
    if (blank || invalid.has(key)) return [{ path: [key], message: wrongValue(field.keywords, value[key]) }];
    return under([key], nestedFindings(field, value[key]));
  });
  return [...unknown, ...wrong];
}
