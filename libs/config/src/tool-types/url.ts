import { isPlaceholder, parseTemplate, TemplateSyntaxError, type Part } from '#templates';

const isFixed = (part: Part): boolean => !isPlaceholder(part) || part.path[0] === 'env';

/**
 * Splits a URL's template before the first value that a caller supplies. Throws unless the origin is complete by then.
 */
export function splitUrl(template: string): { fixed: Part[]; rest: Part[] } {
  const parts = parseTemplate(template);
  if (!isPlaceholder(parts[0]) && !/^https?:\/\//i.test(template)) {
    throw new TemplateSyntaxError('A URL must start with http://, https:// or ${env.NAME}.');
  }
  const at = parts.findIndex((part) => !isFixed(part));
  const fixed = at < 0 ? parts : parts.slice(0, at);
  const shape = fixed.map((part) => (isPlaceholder(part) ? 'x' : part)).join('');
  if (at >= 0 && !/^[^/?#]+[/?]/.test(shape.replace(/^[^/]*:\/\//, ''))) {
    throw new TemplateSyntaxError("Only ${env.NAME} may be part of a URL's origin: a call must not choose the host.");
  }
  if (parts.some((part) => typeof part === 'string' && part.includes('#'))) {
    throw new TemplateSyntaxError('A fragment (#) is never sent. Write %23 for the character.');
  }
  return { fixed, rest: parts.slice(fixed.length) };
}
