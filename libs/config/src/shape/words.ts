import { isJsonObject } from '#json';
import { didYouMean } from '../suggest.js';
import type { Keywords } from './fields.js';

function range({ minimum, exclusiveMinimum, maximum }: Keywords): string {
  if (minimum !== undefined)
    return maximum === undefined ? ` of at least ${minimum}` : ` from ${minimum} to ${maximum}`;
  return exclusiveMinimum === undefined ? '' : ` above ${exclusiveMinimum}`;
}

export function expected(keywords: Keywords): string {
  const { type, pattern, minLength, maxLength, minItems, maxItems, items } = keywords;
  if (keywords.enum) return `one of ${keywords.enum.join(', ')}`;
  switch (type) {
    case 'integer':
      return `a whole number${range(keywords)}`;
    case 'number':
      return `a number${range(keywords)}`;
    case 'boolean':
      return 'true or false';
    case 'object':
      return 'an object';
    case 'array': {
      const size = maxItems ? ` of at most ${maxItems} items` : '';
      return `a ${minItems ? 'non-empty ' : ''}list${size}${items ? `, each item ${expected(items)}` : ''}`;
    }
    case 'string':
      if (pattern) return `a string that matches ${pattern}`;
      if (maxLength) return `a string of ${minLength} to ${maxLength} characters`;
      return minLength ? 'a non-empty string' : 'a string';
    default:
      return 'a value';
  }
}

/** Never repeats a string, which may be a secret pasted into the wrong field. */
export function wrongValue(keywords: Keywords, value: unknown): string {
  const must = `must be ${expected(keywords)}`;
  if (value === undefined) return `is missing; it ${must}`;
  if (value === null) return `has no value; it ${must}`;
  if (Array.isArray(value)) return keywords.type === 'array' ? must : `${must}, not a list`;
  if (isJsonObject(value)) return `${must}, not an object`;
  if (typeof value !== 'string') return `${must}, not ${String(value)}`;
  if (keywords.enum) return must + didYouMean(value, keywords.enum.map(String));
  return keywords.type === 'string' ? must : `${must}, not a string`;
}
