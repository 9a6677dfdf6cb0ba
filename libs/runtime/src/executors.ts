import type { ExecutorInfo } from '#config';
import type { AgentExecutor } from '#sdk';

/** What a file's default export holds: an executor, a class of one, or a list of them. Throws a TypeError that says what is wrong. */
export function executorsIn(exported: unknown): AgentExecutor[] {
  return [exported].flat().map((item, index, all) => {
    const executor = (typeof item === 'function' && item.prototype ? new (item as new () => unknown)() : item) as
      Partial<AgentExecutor> | undefined;
    const problem = problemOf(executor);
    if (problem) throw new TypeError(`${all.length > 1 ? `executor ${index + 1}` : 'the executor'} ${problem}`);
    return executor as AgentExecutor;
  });
}

function problemOf(executor: Partial<AgentExecutor> | undefined): string | undefined {
  if (typeof executor !== 'object' || executor === null)
    return 'is missing: export one by default, as an object, a class or a list';
  const { name, handle, bid, concurrency } = executor;
  if (typeof name !== 'string' || name === '')
    return 'has no name: export one by default, with a name and a handle method';
  if (typeof handle !== 'function') return `"${name}" has no handle method`;
  if (bid !== undefined && typeof bid !== 'function') return `"${name}" has a bid that is not a method`;
  if (concurrency !== undefined && !(Number.isInteger(concurrency) && concurrency > 0))
    return `"${name}" needs a concurrency of 1 or more`;
  const notList = (['tools', 'supportedEventTypes'] as const).find(
    (field) =>
      executor[field] !== undefined &&
      !(Array.isArray(executor[field]) && executor[field].every((item) => typeof item === 'string')),
  );
  return notList && `"${name}" needs a list of strings for ${notList}`;
}

export function infoOf(
  { name, supportedEventTypes, tools, concurrency, profile, bid }: AgentExecutor,
  file: string,
): ExecutorInfo {
  return { name, file, supportedEventTypes, tools, concurrency, profile, hasBidHook: bid && true };
}
