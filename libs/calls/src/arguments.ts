import type { Limits } from '#config';
import { permanent, type ReachError } from '#events';
import { canonicalJson, digest, isLargerThan, nestsDeeperThan, parseVerbatim, type JsonText } from '#json';

/** The same for the same tool and arguments, whatever the order of their keys. */
export function fingerprintOf(toolId: string, args: JsonText): string {
  return digest(toolId, canonicalJson(parseVerbatim(args)));
}

export function oversizedArguments(
  toolId: string,
  args: JsonText,
  { argumentBytes, nesting }: Limits,
): ReachError | undefined {
  const invalid = (message: string): ReachError =>
    permanent('INVALID_ARGUMENTS', message, { stage: 'validate', layer: 'input', toolId });
  if (isLargerThan(args, argumentBytes))
    return invalid(`The arguments are over ${argumentBytes} bytes (limits.argumentBytes).`);
  return nestsDeeperThan(args, nesting)
    ? invalid(`The arguments nest deeper than ${nesting} levels (limits.nesting).`)
    : undefined;
}
