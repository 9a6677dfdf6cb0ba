import type { ErrorObject } from 'ajv';
import { compileInputSchema } from '#config';
import { RawJson, stringifyJson, type JsonObject } from '#json';
import { invalid, type Failure } from './failure.js';

/** The path to the first number that a double cannot hold. */
export function findExactNumber(value: unknown): string[] | undefined {
  if (typeof value === 'bigint' || value instanceof RawJson) return [];
  if (typeof value !== 'object' || value === null) return undefined;
  for (const key of Object.keys(value)) {
    const path = findExactNumber((value as JsonObject)[key]);
    if (path) return [key, ...path];
  }
  return undefined;
}

function failureOf({ instancePath, keyword, params, message }: ErrorObject): Failure {
  const { missingProperty, additionalProperty, unevaluatedProperty, allowedValues } = params as Record<string, string>;
  const unknown = additionalProperty ?? unevaluatedProperty;
  const path = instancePath
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  const field = path.concat(missingProperty ?? unknown ?? []).join('.') || undefined;
  let problem = keyword === 'enum' ? `must be one of ${JSON.stringify(allowedValues)}` : message;
  if (missingProperty !== undefined) problem = 'is missing';
  if (unknown !== undefined) problem = 'is not a known argument';
  return invalid(field, `${field ?? 'The arguments'} ${problem}.`);
}

/** A function that throws INVALID_ARGUMENTS, naming the field, for a value that breaks the schema. */
export function compileCheck(schema: Record<string, unknown>): (value: unknown) => void {
  const validate = compileInputSchema(schema);
  return (value) => {
    // The check sees the nearest double; what is sent keeps its digits.
    if (!validate(findExactNumber(value) ? JSON.parse(stringifyJson(value)) : value)) {
      throw failureOf(validate.errors![0]!);
    }
  };
}
