import { HOT } from '#platform';

export function liveKeys(_ids: readonly string[], aliases: readonly (string | undefined)[]): string[] {
  return aliases.filter((alias): alias is string => !!alias).map(HOT.alias);
}
