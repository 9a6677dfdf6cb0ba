import { nestsDeeperThan, parseVerbatim, RawJson, stringifyJson } from '#json';
import { TemplateError, type Placeholder } from '#templates';

export const MAX_NESTING = 64;
export const LONE_SURROGATE = /\p{Surrogate}/u;

/** An encoder for templates that lets a value through unless it matches. */
export const refusing =
  (pattern: RegExp, problem: string) =>
  (text: string, placeholder: Placeholder): string => {
    if (pattern.test(text)) throw new TemplateError(placeholder, problem);
    return text;
  };

/** The parsed text with its numbers exact, or undefined if it is not JSON that can be handled. */
export function tryParse(text: string): unknown {
  try {
    return nestsDeeperThan(text, MAX_NESTING) ? undefined : parseVerbatim(text);
  } catch {
    return undefined;
  }
}

export function jsonOrText(text: string): unknown {
  const parsed = tryParse(text);
  return parsed === undefined ? text : parsed;
}

export const textOrJson = (value: unknown): string => (typeof value === 'string' ? value : stringifyJson(value));

/** A driver's digits as a JSON number. NaN and the like stay text. */
export const exactNumber = (text: string): unknown =>
  /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? new RawJson(text) : text;
