import { didYouMean } from '#config';
import { permanent, type ReachError } from '#events';
import { isJsonObject, type JsonObject } from '#json';

export class InvalidInput extends Error {
  override readonly name = 'InvalidInput';

  constructor(
    readonly field: string,
    readonly problem: string,
  ) {
    super(`${field} ${problem}`);
  }
}

/** What `read` returns, or the error that an executor is given for input that it refuses. */
export function readOrRefuse<T>(read: () => T): { value: T; error?: undefined } | { error: ReachError } {
  try {
    return { value: read() };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return { error: permanent('INVALID_ARGUMENTS', error.message, { stage: 'validate', field: error.field }) };
  }
}

/** A field that is null is left out, as most languages mean it. */
export function fieldsIn(field: string, given: unknown, known: readonly string[]): JsonObject {
  if (!isJsonObject(given)) throw new InvalidInput(field, `must be an object with ${known.join(', ')}.`);
  const unknown = Object.keys(given)
    .find((name) => !known.includes(name))
    ?.slice(0, 64);
  if (unknown !== undefined) throw new InvalidInput(unknown, `is not a field of ${field}${didYouMean(unknown, known)}`);
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
}

export function textIn(field: string, given: unknown, maxLength: number): string {
  if (typeof given === 'string' && given.length > 0 && given.length <= maxLength) return given;
  throw new InvalidInput(field, `must be text of 1 to ${maxLength} characters.`);
}

export function wholeIn(field: string, given: unknown, min: number, max: number): number {
  if (typeof given === 'number' && Number.isInteger(given) && given >= min && given <= max) return given;
  throw new InvalidInput(field, `must be a whole number from ${min} to ${max}.`);
}

export function oneOf<T extends string>(field: string, given: unknown, choices: readonly T[]): T {
  if (choices.includes(given as T)) return given as T;
  throw new InvalidInput(field, `must be one of ${choices.join(', ')}.`);
}
