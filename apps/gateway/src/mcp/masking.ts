import type { CallToolResult } from '@modelcontextprotocol/server';
import type { JsonText } from '#json';
import { hideInText, type Mask } from '#telemetry';

type Content = CallToolResult['content'][number];

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function textOf(item: Content): string | undefined {
  const { text } = (item?.type === 'resource' ? Object(item.resource) : Object(item)) as { text?: unknown };
  return typeof text === 'string' ? text : undefined;
}

/**
 * Masks a tool's data, given the call's arguments. MCP's own fields are left alone whatever their names, and text that
 * is JSON is looked through, since that is how servers send their data.
 */
export function maskResult(mask: Mask, args: JsonText, result: CallToolResult): CallToolResult {
  if (!mask.isOn) return result;
  const texts = result.content.map(textOf);
  const structured = JSON.stringify(result.structuredContent ?? null);
  const data = texts.filter((text) => text !== undefined && isJson(text));
  const hide = mask.within(`[${[args, structured, ...data].join()}]`);
  const content = result.content.map((item, at): Content => {
    const given = texts[at];
    if (given === undefined) return item;
    const text = isJson(given) ? hide(given) : hideInText(hide, given);
    return item.type === 'resource'
      ? { ...item, resource: { ...item.resource, text } }
      : ({ ...item, text } as Content);
  });
  const shown: unknown = JSON.parse(hide(structured));
  return { ...result, content, structuredContent: typeof shown === 'object' && shown ? shown : undefined };
}
