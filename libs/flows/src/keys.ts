import type { EventHead } from '#events';
import { parseVerbatim, type JsonText } from '#json';
import { compileText, TemplateError, type Template } from '#templates';

const MAX_RESOURCE_LENGTH = 512;
const templates = new WeakMap<object, Template<string>[]>();

/** What a route's `debounce` or `concurrency` key comes to for an event; undefined if the event lacks a value for it. */
export function keyFor(setting: { key?: string }, event: EventHead, payload: JsonText): string | undefined {
  return fillAll(setting, [setting.key ?? ''], event, payload)[0];
}

/** A target's resources for an event, less those that it lacks a value for or that come out too long. */
export function resourcesFor(resources: readonly string[], event: EventHead, payload: JsonText): string[] {
  return fillAll(resources, resources, event, payload).filter(
    (path): path is string => !!path && path.length <= MAX_RESOURCE_LENGTH,
  );
}

function fillAll(
  setting: object,
  texts: readonly string[],
  event: EventHead,
  payloadText: JsonText,
): (string | undefined)[] {
  let compiled = templates.get(setting);
  if (!compiled) templates.set(setting, (compiled = texts.map((text) => compileText(text))));
  const payload = compiled.some(({ placeholders }) => placeholders.length > 0) ? parseVerbatim(payloadText) : undefined;
  return compiled.map((template) => fill(template, event, payload));
}

function fill(template: Template<string>, event: EventHead, payload: unknown): string | undefined {
  try {
    return template.fill({ payload, event: { ...event, payload } });
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}
