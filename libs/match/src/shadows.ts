import { valueAt } from '#json';
import { anchorsOf } from './anchors.js';
import { conditionsOf, type Condition } from './conditions.js';
import { FieldIndex } from './field-index.js';
import { inTrialOrder } from './route-index.js';
import type { Routable } from './types.js';
import { compare } from './values.js';

export const startsWith = (path: readonly string[], start: readonly string[]): boolean =>
  start.every((key, at) => path[at] === key);

/** The same condition, seen from `depth` levels further in. */
export function inward(condition: Condition, depth: number): Condition {
  if (depth === 0) return condition;
  const path = condition.path.slice(depth);
  return { ...condition, path, field: JSON.stringify(path) };
}

function operatorImplies(known: Condition, wanted: Condition): boolean {
  const same = known.operator === wanted.operator;
  if (same && known.operand === wanted.operand) return true;
  if (same && known.operator === '$not') return impliesAll(wanted.branches[0]!, known.branches[0]!);
  if (same && known.operator === '$prefix') return wanted.holds(known.operand);
  const direction = known.operator.slice(0, 3);
  if ((direction !== '$gt' && direction !== '$lt') || !wanted.operator.startsWith(direction)) return false;
  return wanted.holds(known.operand) || (known.operator === direction && compare(known.operand, wanted.operand) === 0);
}

function oneImplies(known: Condition, wanted: Condition): boolean {
  const wantsPresence = wanted.operator === '$exists' && wanted.operand === true;
  if (wantsPresence && startsWith(known.path, wanted.path) && !known.holds(undefined)) return true;
  if (known.operator !== 'anyOf') return known.field === wanted.field && operatorImplies(known, wanted);
  if (!startsWith(wanted.path, known.path)) return false;
  const inner = inward(wanted, known.path.length);
  return (
    known.literals.every((literal) => inner.holds(valueAt(literal, inner.path))) &&
    known.branches.every((branch) => implies(branch, inner))
  );
}

function implies(known: readonly Condition[], wanted: Condition): boolean {
  if (known.some((condition) => oneImplies(condition, wanted))) return true;
  if (wanted.operator !== 'anyOf' || wanted.branches.length === 0) return false;
  const inside = known.filter(({ path }) => startsWith(path, wanted.path)).map((c) => inward(c, wanted.path.length));
  return wanted.branches.some((branch) => impliesAll(inside, branch));
}

export function impliesAll(known: readonly Condition[], wanted: readonly Condition[]): boolean {
  return wanted.every((condition) => implies(known, condition));
}

/** Whether test `a` provably matches everything that test `b` does. False also means "cannot tell". */
export function shadows(a: object, b: object): boolean {
  return impliesAll(conditionsOf(b), conditionsOf(a));
}

/** Each route that no event can reach, with the first route that takes its events. */
export function shadowedRoutes<R extends Routable>(routes: readonly R[]): { route: R; by: R }[] {
  const entries = inTrialOrder(routes).map((route, rank) => {
    const conditions = conditionsOf(route.matchWhen);
    return { item: { route, rank, conditions }, anchors: anchorsOf(conditions) };
  });
  const stopping = new FieldIndex(entries.filter(({ item }) => !item.route.continue));
  return entries.flatMap(({ item, anchors }) => {
    // Whatever shadows a route accepts any one value that the route does, so the index spares trying every pair.
    const examples = new Map(anchors.map(({ field, literals, prefixes }) => [field, prefixes[0] ?? literals[0]]));
    const [first] = stopping
      .candidates((_path, field) => examples.get(field))
      .flatMap((list) => list.find((o) => o.rank < item.rank && impliesAll(item.conditions, o.conditions)) ?? [])
      .sort((a, b) => a.rank - b.rank);
    return first ? [{ route: item.route, by: first.route }] : [];
  });
}
