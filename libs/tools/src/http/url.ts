import { unescape } from 'node:querystring';
import { splitUrl } from '#config';
import { SetupError } from '#support';
import { compileText, compileTexts, isPlaceholder, type Part, type Placeholder, type Scope } from '#templates';
import type { Secrets } from '../secrets/secrets.js';
import { LONE_SURROGATE, refusing } from '../values.js';
import { basicHeader } from './headers.js';

export interface Base {
  origin: string;
  path: string;
  /** From credentials in the URL. */
  authorization?: string;
}

const wellFormed = refusing(LONE_SURROGATE, 'has a lone surrogate, which a URL cannot carry');
// Escaping is not enough: many servers decode a path before they resolve its dots.
const dotless = refusing(/(^|[\\/])\.{1,2}([\\/]|$)/, "would change the URL's path");
const inQuery = (text: string, placeholder: Placeholder): string => encodeURIComponent(wellFormed(text, placeholder));

/** The placeholders that come after a question mark. */
function queryPlaceholders(parts: Part[]): Set<Part> {
  const at = parts.findIndex((part) => typeof part === 'string' && part.includes('?'));
  return new Set(at < 0 ? [] : parts.slice(at));
}

/** The start of a URL, which no call can change. Throws SetupError if a variable makes it invalid. */
export function compileBase(template: string, secrets: Secrets): () => Base {
  const { fixed } = splitUrl(template);
  const query = queryPlaceholders(fixed);
  const text = compileText(fixed, {
    encode(value, placeholder) {
      if (query.has(placeholder)) return inQuery(value, placeholder);
      const next = fixed[fixed.indexOf(placeholder) + 1];
      return typeof next === 'string' && next.startsWith('/') ? value.replace(/\/$/, '') : value;
    },
  });
  return secrets.derive((env) => {
    const filled = text.fill({ env });
    if (!/^https?:\/\/[^#]+$/i.test(filled) || !URL.canParse(filled)) {
      const names = fixed.filter(isPlaceholder).map(({ path }) => path[1]);
      throw new SetupError(`${names.join(' and ') || 'the endpoint'} does not make an http or https URL.`);
    }
    const { origin, href, username, password, protocol } = new URL(filled);
    const authorization = username || password ? basicHeader(unescape(username), unescape(password)) : undefined;
    if (authorization) secrets.hide(template, [authorization.slice('Basic '.length)]);
    return { origin, path: href.slice(href.indexOf('/', protocol.length + 2)), authorization };
  });
}

/** Completes the base's path and query with a call's values. */
export function compilePath(template: string, query: object = {}): (base: Base, scope: Scope) => string {
  const { fixed, rest } = splitUrl(template);
  const inQueryPart = queryPlaceholders([...fixed, ...rest]);
  const tail = compileText(
    rest.map((part) => (typeof part === 'string' ? part.replace(/[^!-~]+/g, encodeURIComponent) : part)),
    { encode: (text, at) => inQuery(inQueryPart.has(at) ? text : dotless(text, at), at) },
  );
  const parameters = Object.entries(query).map(([name, value]) => ({
    name: encodeURIComponent(name),
    values: compileTexts(String(value), { encode: wellFormed }),
  }));
  return (base, scope) => {
    let path = base.path + tail.fill(scope);
    let separator = path.includes('?') ? '&' : '?';
    for (const { name, values } of parameters) {
      for (const value of values.fill(scope)) {
        path += `${separator}${name}=${encodeURIComponent(value)}`;
        separator = '&';
      }
    }
    return path;
  };
}
