import { escapeLineStart, escapeMarkdown } from '../html/markdown.js';
import { NO_CONTENT, type Content } from './types.js';

export const textToMarkdown = (text: string): string =>
  text
    .split('\n')
    .map((line) => escapeLineStart(escapeMarkdown(line.trim())))
    .join('\n');

export function plainContent(raw: string): Content {
  const text = raw.replace(/\r\n?/g, '\n').trim();
  return { ...NO_CONTENT, text, markdown: textToMarkdown(text) };
}
