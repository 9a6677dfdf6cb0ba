import type { TriggerConfig } from '#config';
import { valueAt } from '#json';
import { compileText, isPlaceholder, parseTemplate, solePlaceholder, type Part, type Template } from '#templates';

/** The fields of an event that a trigger may give a template for. */
export const FIELDS = ['eventType', 'source', 'bizKey', 'orderKey', 'correlationId'] as const;
export type Field = (typeof FIELDS)[number];

/** What templates call a signal's origin. */
export const ORIGIN_ROOTS: Partial<Record<TriggerConfig['type'], string>> = {
  kafka: 'record',
  cron: 'tick',
  outbox: 'row',
};

/** A header's name is matched in lower case, and may itself hold dots. */
function withHeaderName(part: Part): Part {
  if (!isPlaceholder(part) || part.path[0] !== 'headers') return part;
  return { ...part, path: ['headers', part.path.slice(1).join('.').toLowerCase()] };
}

/** Throws a TemplateSyntaxError. A `bizKey` cannot be optional, since the events that lack it would have no identity. */
export function compileField(field: Field, template: string): Template<string | undefined> {
  const parts = parseTemplate(template).map(withHeaderName);
  const sole = solePlaceholder(parts);
  if (!sole?.optional || field === 'bizKey') return compileText(parts);
  const text = compileText([{ ...sole, optional: false }]);
  return { ...text, fill: (scope) => ((valueAt(scope, sole.path) ?? '') === '' ? undefined : text.fill(scope)) };
}
