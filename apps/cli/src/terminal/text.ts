import { stringifyJson } from '#json';

/** What would move the cursor, start an escape sequence or reorder a line. */
const CONTROL = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const SHORT: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** One line that a terminal only displays. Controls are spelled as in JSON, so JSON stays valid and equal. */
export function plain(text: string): string {
  return text.replace(CONTROL, (char) => SHORT[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** `plain`, for text whose line breaks are ours. */
export function plainLines(text: string): string {
  return text.split('\n').map(plain).join('\n');
}

/** A value as compact JSON, cut to a length. */
export function brief(value: unknown, maxLength = 100): string {
  return clip(stringifyJson(value), maxLength);
}

/** Never cuts through a character or a number, whose first digits would pass for another number. */
export function clip(text: string, maxLength = 100): string {
  if (text.length <= maxLength) return text;
  const kept = text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '');
  return `${/\d/.test(text[kept.length]!) ? kept.replace(/\d{1,30}$/, '') : kept}…`;
}

/** ISO 8601 in UTC, to the second. */
export function time(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, 'Z');
}
