import { isJsonObject, nestsDeeperThan, parseVerbatim, stringifyJson } from '#json';
import { WebError } from '../error.js';
import type { Match } from './fields.js';
import { NO_CONTENT, type Content } from './types.js';

const MAX_NESTING = 64;

export function readJson(json: string): { content: Content; find(pointer: string): Match[] } {
  if (nestsDeeperThan(json, MAX_NESTING))
    throw new WebError('UNREADABLE', `The JSON nests deeper than ${MAX_NESTING}.`);
  const value = parseVerbatim(json);
  // No line of indented JSON starts with a backtick, so none can end the fence.
  const text = stringifyJson(value, 1);
  return {
    content: { ...NO_CONTENT, text, markdown: `\`\`\`json\n${text}\n\`\`\`` },
    find: (pointer) =>
      [pointer.startsWith('/') ? (pointedAt(value, pointer) ?? []) : []]
        .flat()
        .map((item) => (typeof item === 'string' ? { text: item } : { text: stringifyJson(item), isData: true })),
  };
}

function pointedAt(root: unknown, pointer: string): unknown {
  const keys = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.slice(1).reduce((value, key) => {
    const holds = (isJsonObject(value) || Array.isArray(value)) && Object.hasOwn(value, key);
    return holds ? (value as Record<string, unknown>)[key] : undefined;
  }, root);
}
