import { isJsonObject, valueAt } from '#json';
import { conditionsOf, type Condition } from './conditions.js';
import { isLiteral } from './operators.js';
import { compare } from './values.js';

/**
 * For a test that guards something, and must not be got past by spelling a value differently: most services read
 * "5000" as 5000, and a form or query sends [5000] so. It also holds if a tested field cannot be compared.
 */
export function compileCautiousMatch(test: object): (subject: unknown) => boolean {
  const conditions = conditionsOf(test);
  return (subject) =>
    anyIncomparable(conditions, subject) ||
    conditions.every(({ path, holds }) => {
      const value = valueAt(subject, path);
      return holds(value) || holds(withScalarsRead(value));
    });
}

function anyIncomparable(conditions: readonly Condition[], subject: unknown): boolean {
  return conditions.some((condition) => {
    let value = subject;
    for (const key of condition.path) {
      if (value === undefined || value === null) return false;
      if (!isJsonObject(value) && !(Array.isArray(value) && /^(\d+|length)$/.test(key))) return true;
      value = valueAt(value, [key]);
    }
    return value !== undefined && isIncomparable(condition, value);
  });
}

function isIncomparable({ operator, operand, literals, branches }: Condition, value: unknown): boolean {
  switch (operator) {
    case '$exists':
      return false;
    case '$prefix':
    case '$regex':
      return typeof value !== 'string';
    case '$not':
    case 'anyOf':
      return (literals.length > 0 && !isLiteral(value)) || branches.some((branch) => anyIncomparable(branch, value));
    default:
      return Number.isNaN(compare(value, operand)) && Number.isNaN(compare(withScalarsRead(value), operand));
  }
}

function withScalarsRead(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withScalarsRead);
  if (isJsonObject(value))
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, withScalarsRead(member)]));
  if (value === 'true' || value === 'false') return value === 'true';
  return typeof value === 'string' && value.trim() !== '' && !Number.isNaN(Number(value)) ? Number(value) : value;
}
