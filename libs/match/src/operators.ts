import { RE2JS } from 're2js';
import { isJsonObject, stringifyJson } from '#json';
import { compare, isNumeric } from './values.js';

export type Predicate = (value: unknown) => boolean;

interface Operator {
  /** Completes "must …" in an explanation. */
  words(operand: unknown): string;
  problem(operand: unknown): string | undefined;
  compile(operand: unknown): Predicate;
}

const MAX_PATTERN_LENGTH = 1000;
const MAX_SHOWN_LENGTH = 120;

export function show(value: unknown): string {
  const text = stringifyJson(value);
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
}

function patternProblem(pattern: unknown): string | undefined {
  if (typeof pattern !== 'string') return 'must be a string';
  if (pattern.length > MAX_PATTERN_LENGTH) return `must be at most ${MAX_PATTERN_LENGTH} characters long`;
  try {
    RE2JS.compile(pattern);
    return undefined;
  } catch (error) {
    return `is not an RE2 pattern, which has no lookaround or backreferences (${(error as Error).message})`;
  }
}

const comparison = (words: string, accepts: (order: number) => boolean): Operator => ({
  words: (bound) => `be ${words} ${show(bound)}`,
  problem: (bound) => (typeof bound === 'string' || isNumeric(bound) ? undefined : 'must be a number or a string'),
  compile: (bound) => (value) => accepts(compare(value, bound)),
});

/** Every operator but `$not`, whose operand is itself a test. */
export const OPERATORS = new Map<string, Operator>(
  Object.entries({
    $prefix: {
      words: (prefix) => `start with ${show(prefix)}`,
      problem: (prefix) => (typeof prefix === 'string' ? undefined : 'must be a string'),
      compile: (prefix) => (value) => typeof value === 'string' && value.startsWith(prefix as string),
    },
    $exists: {
      words: (wanted) => (wanted ? 'be present' : 'be absent'),
      problem: (wanted) => (typeof wanted === 'boolean' ? undefined : 'must be true or false'),
      compile: (wanted) => (value) => (value !== undefined) === wanted,
    },
    $gt: comparison('greater than', (order) => order > 0),
    $gte: comparison('at least', (order) => order >= 0),
    $lt: comparison('less than', (order) => order < 0),
    $lte: comparison('at most', (order) => order <= 0),
    $regex: {
      words: (pattern) => `match the pattern ${show(pattern)}`,
      problem: patternProblem,
      compile(pattern) {
        const regex = RE2JS.compile(pattern as string);
        return (value) => typeof value === 'string' && regex.test(value);
      },
    },
  } satisfies Record<string, Operator>),
);

/** `$$type` names a field called `$type`. */
export const isOperatorKey = (key: string): boolean => key[0] === '$' && key[1] !== '$';

export const isLiteral = (test: unknown): boolean => !isJsonObject(test) && !Array.isArray(test);
