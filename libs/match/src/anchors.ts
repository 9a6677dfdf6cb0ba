import { stringifyJson } from '#json';
import type { Condition } from './conditions.js';

/** A field that must equal one of `literals` or start with one of `prefixes`, and so can be looked up. */
export interface Anchor {
  path: readonly string[];
  field: string;
  literals: readonly unknown[];
  prefixes: readonly string[];
  /** Equal for anchors that were written alike. */
  signature: string;
}

function anchorOf({ path, field, operator, operand, literals, branches }: Condition): Anchor | undefined {
  if (operator !== '$prefix' && operator !== 'anyOf') return undefined;
  const options = branches.map((branch) => anchorsOf(branch).find((anchor) => anchor.path.length === 0));
  if (!options.every((option) => option !== undefined)) return undefined;
  const accepted = {
    literals: [...literals, ...options.flatMap((option) => option.literals)],
    prefixes: operator === '$prefix' ? [operand as string] : options.flatMap((option) => option.prefixes),
  };
  const texts = accepted.literals.map((literal) => `${typeof literal}:${String(literal)}`);
  return { path, field, ...accepted, signature: stringifyJson([texts, accepted.prefixes]) };
}

export function anchorsOf(conditions: readonly Condition[]): Anchor[] {
  return conditions.flatMap((condition) => anchorOf(condition) ?? []);
}

export function entryOf<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}
