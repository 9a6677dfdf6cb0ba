import type { Answered } from '#calls';
import { parseVerbatim } from '#json';
import { giveBackOnce, type Ledger } from '#ledger';
import { log, untilAvailable } from '#support';
import { policyOf } from './policy.js';
import type { CheckedCall } from './tool-calls.js';

/**
 * Acts on a tool's `givesBack` before the caller hears of the success. A recorded result counts too, so a proxy that
 * dies in between loses nothing: the call comes again.
 */
export async function giveBack(
  { db }: Ledger,
  { tool, args, request }: CheckedCall,
  { reply, body }: Answered,
  closing: AbortSignal,
): Promise<void> {
  if (reply.kind !== 'result' || reply.error || reply.detached) return;
  const [payload, event, result] = [args, request.event, body].map((text) => text && parseVerbatim(text));
  const share = policyOf(tool).shareOf({ payload, event, result });
  if ('code' in share)
    log.warn({ eventId: request.subject.eventId, toolId: tool.id }, `Nothing is given back: ${share.message}`);
  else await untilAvailable('give back a quota', () => db.transaction((sql) => giveBackOnce(sql, share)), closing);
}
