import { isJsonObject } from '#json';
import { isOperatorKey, OPERATORS } from './operators.js';
import { isNumeric } from './values.js';

export interface MatchProblem {
  path: (string | number)[];
  message: string;
}

const MAX_DEPTH = 64;
const KNOWN = [...OPERATORS.keys(), '$not'].join(', ');

function problemsAt(test: unknown, path: MatchProblem['path']): MatchProblem[] {
  if (path.length > MAX_DEPTH) return [{ path, message: `is nested more than ${MAX_DEPTH} deep` }];
  if (Array.isArray(test)) {
    if (test.length === 0) return [{ path, message: 'is an empty list, which no value is one of' }];
    return test.flatMap((option, index) => problemsAt(option, [...path, index]));
  }
  // A test written in code may hold either. Having no keys, it would match everything.
  if (test instanceof RegExp || test instanceof Date) return [{ path, message: 'must be a JSON value' }];
  if (isJsonObject(test)) return Object.entries(test).flatMap(([key, inner]) => entryProblems(key, inner, path));
  if (test === null || typeof test === 'string' || typeof test === 'boolean' || isNumeric(test)) return [];
  return [{ path, message: 'must be a JSON value' }];
}

function entryProblems(key: string, inner: unknown, parent: MatchProblem['path']): MatchProblem[] {
  const path = [...parent, key];
  if (inner === undefined) return [];
  if (key === '$not' || !isOperatorKey(key)) return problemsAt(inner, path);
  const operator = OPERATORS.get(key);
  const message = operator
    ? operator.problem(inner)
    : `unknown operator; use one of ${KNOWN}, a list for "any of", or "$${key}" for a field of this name`;
  return message === undefined ? [] : [{ path, message }];
}

/** Everything that keeps a test from compiling or from meaning anything. */
export function matchProblems(test: unknown): MatchProblem[] {
  return isJsonObject(test) ? problemsAt(test, []) : [{ path: [], message: 'must be an object' }];
}
