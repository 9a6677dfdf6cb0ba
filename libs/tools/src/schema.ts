import type { ErrorObject } from 'ajv';
import { compileInputSchema } from '#config';
import { RawJson, stringifyJson } from '#json';
import { invalid, type Failure } from './failure.js';

export function holdsExactNumber(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value === 'bigint';
  return value !== null && (value instanceof RawJson || Object.values(value).some(holdsExactNumber));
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
    if (!validate(holdsExactNumber(value) ? JSON.parse(stringifyJson(value)) : value)) {
      throw failureOf(validate.errors![0]!);
    }
  };
}
