import { parseVerbatim } from '#json';
import { CommandError } from './errors.js';

/** An option's JSON, with every digit kept. */
export function jsonOption(name: string, text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : parseVerbatim(text);
  } catch (error) {
    throw new CommandError(`${name} is not valid JSON: ${(error as Error).message}`);
  }
}
