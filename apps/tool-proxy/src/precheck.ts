import { permanent, type ReachError } from '#events';
import { isJsonObject, parseVerbatim, type JsonText } from '#json';
import type { ToolRegistry } from '#tools';

const FLAGS = ['happened', 'exists', 'found', 'applied'];

/** Reads a precheck tool's answer. Undefined where it could mean either. */
export function saysItHappened(data: unknown): boolean | undefined {
  if (data === null) return false;
  if (typeof data === 'boolean') return data;
  if (Array.isArray(data)) return data.length > 0 && (data.length === 1 ? saysItHappened(data[0]) : true);
  if (!isJsonObject(data)) return undefined;
  const flag = FLAGS.map((name) => data[name]).find((value) => typeof value === 'boolean');
  if (flag !== undefined) return flag;
  if (Array.isArray(data.rows)) return saysItHappened(data.rows);
  return data.id != null ? true : undefined;
}

/** Asks a tool whether the write with this token happened. A 404 means no, unless it is the token endpoint's. */
export async function precheck(
  registry: ToolRegistry,
  toolId: string,
  executionToken: string,
  event: JsonText | undefined,
): Promise<{ happened: boolean; data?: JsonText } | ReachError> {
  const tool = await registry.resolve(toolId);
  if ('code' in tool) return tool;
  const prepared = tool.prepare({ executionToken }, event && parseVerbatim(event));
  if ('code' in prepared) return prepared;
  const sent = await prepared.send({ timeoutMs: tool.timeoutMs, signal: new AbortController().signal });
  if (!sent.ok) {
    const { status, stage } = sent.error;
    return status === 404 && stage !== 'auth' ? { happened: false } : { ...sent.error, stage: 'precheck' };
  }
  const happened = saysItHappened(parseVerbatim(sent.data));
  if (happened === undefined) return permanent('OUTCOME_UNKNOWN', `The answer of ${toolId} says neither yes nor no.`);
  return happened ? { happened, data: sent.data } : { happened };
}
