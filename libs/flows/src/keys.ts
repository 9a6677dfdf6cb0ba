import type { EventHead } from '#events';
import { parseVerbatim, type JsonText } from '#json';
import { compileText, TemplateError, type Template } from '#templates';

const templates = new WeakMap<object, Template<string>>();

/** What a route's `debounce` or `concurrency` key comes to for an event; undefined if the event lacks a value for it. */
export function keyFor(setting: { key?: string }, event: EventHead, payloadText: JsonText): string | undefined {
  let template = templates.get(setting);
  if (!template) templates.set(setting, (template = compileText(setting.key ?? '')));
  const payload = template.placeholders.length > 0 ? parseVerbatim(payloadText) : undefined;
  try {
    return template.fill({ payload, event: { ...event, payload } });
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}
