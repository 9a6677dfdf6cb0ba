import { compileTexts, type Scope } from '#templates';
import { refusing } from '../values.js';
import type { HeaderMap } from './exchange.js';

export const NOT_IN_HEADER = /[^ -~]/;
const encode = refusing(NOT_IN_HEADER, 'has a character that a header cannot carry');

export const basicHeader = (username: string, password: string): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

/** Headers or gRPC metadata, laid over the defaults whatever the case of their names. */
export function compileHeaders(templates: HeaderMap = {}, defaults: HeaderMap = {}): (scope: Scope) => HeaderMap {
  const compiled = Object.entries(templates).map(([name, template]) => ({
    name: name.toLowerCase(),
    values: compileTexts(String(template), { encode }),
  }));
  return (scope) => {
    const headers = { ...defaults };
    for (const { name, values } of compiled) {
      const texts = values.fill(scope);
      if (texts.length > 0) headers[name] = texts.join(', ');
    }
    return headers;
  };
}
