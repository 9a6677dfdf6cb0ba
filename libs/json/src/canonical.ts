import { hash } from 'node:crypto';
import { stringifyJson, type JsonText } from './exact.js';
import { isJsonObject } from './shape.js';

/** The same text for equal parsed values, whatever the order of their keys. */
export function canonicalJson(value: unknown): JsonText {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isJsonObject(value)) return stringifyJson(value);
  const members = Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(',')}}`;
}

/** 132 bits of SHA-256 over the parts, safe in a URL, a Redis key and a text column. Stored, so it must not change. */
export function digest(...parts: (string | number)[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64url').slice(0, 22);
}
