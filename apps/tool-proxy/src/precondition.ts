import type { Answered } from '#calls';
import type { PreconditionConfig } from '#config';
import { permanent } from '#events';
import { parseJson, parseVerbatim, stringifyJson } from '#json';
import { compileMatch } from '#match';
import { compileJson } from '#templates';
import type { ToolRegistry } from '#tools';
import { failure } from './incoming.js';
import { templateRefusal } from './policy.js';
import type { CheckedCall } from './tool-calls.js';

const STAGE = 'precondition';

/** Undefined if it holds. The read's answer is never passed on, because the agent may have no right to that tool. */
export async function unmetPrecondition(
  registry: ToolRegistry,
  { toolId: readId, args, result }: PreconditionConfig,
  call: CheckedCall,
): Promise<Answered | undefined> {
  const { request, withdrawal } = call;
  const toolId = call.tool.id;
  const read = await registry.resolve(readId);
  if ('code' in read) return failure({ ...read, stage: STAGE });
  // Only now is it known for a tool that a server offers.
  if (read.effect !== 'read')
    return failure(permanent('TOOL_DISABLED', `${readId} is a write, so it cannot be a precondition.`, { toolId }));
  const template = compileJson(args ?? '${payload}');
  if (request.event === undefined && (read.usesEvent || template.roots.has('event')))
    return { reply: { kind: 'needs-event' } };

  const event = request.event && parseVerbatim(request.event);
  let prepared;
  try {
    prepared = read.prepare(template.fill({ payload: parseVerbatim(call.args), event }), event);
  } catch (error) {
    return failure(templateRefusal(toolId, error));
  }
  if ('code' in prepared) return failure({ ...prepared, stage: STAGE });
  const timeoutMs = Math.max(1, Math.min(read.timeoutMs, Math.floor(request.time.leftMs)));
  const sent = await prepared.send({ timeoutMs, signal: withdrawal.signal });
  if (sent.ok && compileMatch(result)(parseJson(sent.data))) return undefined;

  const where = { stage: STAGE, toolId };
  if (sent.ok || (sent.error.status === 404 && sent.error.stage !== 'auth')) {
    const message = `${toolId} cannot be proposed: ${readId} does not answer with ${stringifyJson(result)}.`;
    return failure(permanent('PRECONDITION_FAILED', message, where));
  }
  const { code, retryable } = sent.error;
  return failure({ code, retryable, message: `${toolId} cannot be proposed, because ${readId} failed.`, ...where });
}
