import type { SqlToolConfig } from '#config';
import { isJsonObject } from '#json';
import { compileJson, type Scope } from '#templates';
import { invalid } from '../failure.js';
import { LONE_SURROGATE } from '../values.js';

function fromArguments(args: unknown, count: number): unknown[] {
  const values = isJsonObject(args) ? Object.values(args) : [args ?? []].flat();
  // The order of an object's keys is an accident, so it never decides which value goes where.
  if (values.length === count && (count < 2 || Array.isArray(args))) return values;
  const wanted = ['no arguments', 'one field or a list of one value'][count] ?? `a list of ${count} values`;
  throw invalid(undefined, `The statement takes ${wanted}.`);
}

export function compileParams({ params }: SqlToolConfig): (scope: Scope, count: number) => unknown[] {
  const template = params && compileJson(params);
  return (scope, count) => {
    const values = template ? (template.fill(scope) as unknown[]) : fromArguments(scope.payload, count);
    const at = values.findIndex((value) =>
      [value].flat().some((item) => typeof item === 'string' && LONE_SURROGATE.test(item)),
    );
    if (at >= 0) throw invalid(undefined, `Parameter ${at + 1} has a lone surrogate, which a database would replace.`);
    return values;
  };
}
