import { digest } from '#json';

const MAX_LENGTH = 64;

/** Tool ids by a name that model APIs accept: no dots, at most 64 characters, and no two alike. */
export function functionNames(toolIds: readonly string[]): Map<string, string> {
  const plain = (toolId: string): string => toolId.replace(/[^\w-]/g, '_');
  const counts = new Map<string, number>();
  for (const toolId of toolIds) counts.set(plain(toolId), (counts.get(plain(toolId)) ?? 0) + 1);
  return new Map(
    toolIds.map((toolId) => {
      const name = plain(toolId);
      const fits = name.length <= MAX_LENGTH && (name === toolId || counts.get(name) === 1);
      return [fits ? name : `${name.slice(0, MAX_LENGTH - 9)}_${digest(toolId).slice(0, 8)}`, toolId];
    }),
  );
}
