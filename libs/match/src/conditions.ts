import { isJsonObject, valueAt } from '#json';
import { isLiteral, isOperatorKey, OPERATORS, show, type Predicate } from './operators.js';
import { equalityKey } from './values.js';

/** One demand on one field. A test is a list of these, all of which must hold. */
export interface Condition {
  path: readonly string[];
  /** The path as one string, for comparing and as a Map key. */
  field: string;
  /** A `$` operator, or `anyOf` for a value or a list. */
  operator: string;
  operand: unknown;
  /** The values that `anyOf` accepts. */
  literals: readonly unknown[];
  /** The tests inside `anyOf`, or the one inside `$not`. Their paths start at this field. */
  branches: readonly Condition[][];
  /** Takes the field's value, not the whole subject. */
  holds: Predicate;
}

type Demand = Omit<Condition, 'path' | 'field'>;

function firstFailing(conditions: readonly Condition[], subject: unknown): Condition | undefined {
  for (const condition of conditions) if (!condition.holds(valueAt(subject, condition.path))) return condition;
  return undefined;
}

export const allHold = (conditions: readonly Condition[], subject: unknown): boolean =>
  firstFailing(conditions, subject) === undefined;

function anyOf(operand: unknown): Demand {
  const options: unknown[] = Array.isArray(operand) ? operand : [operand];
  const literals = options.filter(isLiteral);
  const branches = options.filter((option) => !isLiteral(option)).map((option) => conditionsOf(option));
  const keys = new Set(literals.map(equalityKey));
  const holds: Predicate = (value) => keys.has(equalityKey(value)) || branches.some((branch) => allHold(branch, value));
  return { operator: 'anyOf', operand, literals, branches, holds };
}

function operation(operator: string, operand: unknown): Demand {
  if (operator === '$not') {
    const inner = conditionsOf(operand);
    return { operator, operand, literals: [], branches: [inner], holds: (value) => !allHold(inner, value) };
  }
  const known = OPERATORS.get(operator);
  if (!known) throw new TypeError(`Unknown operator ${operator} in a test.`);
  return { operator, operand, literals: [], branches: [], holds: known.compile(operand) };
}

export function conditionsOf(test: unknown, path: readonly string[] = []): Condition[] {
  const place = { path, field: JSON.stringify(path) };
  if (!isJsonObject(test)) return [{ ...place, ...anyOf(test) }];
  return Object.entries(test).flatMap(([key, inner]) => {
    if (inner === undefined) return [];
    if (isOperatorKey(key)) return [{ ...place, ...operation(key, inner) }];
    return conditionsOf(inner, [...path, key.replace(/^\$/, '')]);
  });
}

/** Compiles a test that `matchProblems` accepts. */
export function compileMatch(test: object): (subject: unknown) => boolean {
  const conditions = conditionsOf(test);
  return (subject) => allHold(conditions, subject);
}

function wordsFor({ operator, operand }: Condition): string {
  if (operator === '$not') return `not ${isLiteral(operand) ? 'be' : 'match'} ${show(operand)}`;
  if (operator === 'anyOf') return `be ${Array.isArray(operand) ? 'one of ' : ''}${show(operand)}`;
  return OPERATORS.get(operator)!.words(operand);
}

/** The first field that fails, in words; undefined if the subject matches. Values are quoted from `shown`. */
export function explainMismatch(test: object, subject: unknown, shown = subject): string | undefined {
  const failing = firstFailing(conditionsOf(test), subject);
  if (!failing) return undefined;
  const [value, quoted] = [valueAt(subject, failing.path), valueAt(shown, failing.path)];
  const found = value === undefined ? 'missing' : quoted === undefined ? 'masked' : show(quoted);
  return `${failing.path.join('.') || 'the value'} is ${found}, but must ${wordsFor(failing)}`;
}
