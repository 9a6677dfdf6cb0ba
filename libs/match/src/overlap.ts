import { valueAt } from '#json';
import { conditionsOf, type Condition } from './conditions.js';
import { impliesAll, inward, startsWith } from './shadows.js';
import { compare } from './values.js';

/** Whether no value passes both operators, which are on one field. */
function operatorsClash(a: Condition, b: Condition): boolean {
  if (a.operator === '$prefix' && b.operator === '$prefix') return !a.holds(b.operand) && !b.holds(a.operand);
  if (!a.operator.startsWith('$gt') || !b.operator.startsWith('$lt')) return false;
  const order = compare(a.operand, b.operand);
  return order > 0 || (order === 0 && !(a.operator === '$gte' && b.operator === '$lte'));
}

/** Whether whatever passes `known` fails one of `others`. */
function rulesOut(known: Condition, others: readonly Condition[]): boolean {
  const inside = others.filter(({ path }) => startsWith(path, known.path)).map((c) => inward(c, known.path.length));
  switch (known.operator) {
    case 'anyOf':
      return (
        known.literals.every((literal) => inside.some(({ holds, path }) => !holds(valueAt(literal, path)))) &&
        known.branches.every((branch) => exclusive(branch, inside))
      );
    case '$not':
      return impliesAll(inside, known.branches[0]!);
    case '$exists':
      return known.operand === false && inside.some(({ holds }) => !holds(undefined));
    default:
      return inside.some((other) => other.path.length === 0 && operatorsClash(known, other));
  }
}

function exclusive(a: readonly Condition[], b: readonly Condition[]): boolean {
  return a.some((known) => rulesOut(known, b)) || b.some((known) => rulesOut(known, a));
}

/** False only if provably nothing matches both tests. */
export function mayOverlap(a: object, b: object): boolean {
  return !exclusive(conditionsOf(a), conditionsOf(b));
}
