import type { Answered } from '#calls';
import { declaredTool, type ToolConfig } from '#config';
import { parseVerbatim } from '#json';
import { giveBackOnce, saveMemos, type Ledger, type RecalledRow } from '#ledger';
import type { Sql } from '#state';
import { log, untilAvailable } from '#support';
import { policyOf } from './policy.js';
import type { CheckedCall } from './tool-calls.js';

/** The memo which says that a call's `givesBack` has been acted on. */
const receiptOf = (callKey: string): string => `gave.${callKey}`;

/** Acts on a tool's `givesBack` before the caller hears of the success, be it fresh or recorded. */
export async function giveBack(
  { db }: Ledger,
  { tool, args, request, grant }: CheckedCall,
  { reply, body }: Answered,
  closing: AbortSignal,
): Promise<void> {
  if (reply.kind !== 'result' || reply.error || reply.detached) return;
  const [payload, event, result] = [args, request.event, body].map((text) => text && parseVerbatim(text));
  const share = policyOf(tool).shareOf({ payload, event, result });
  if ('code' in share)
    log.warn({ eventId: request.subject.eventId, toolId: tool.id }, `Nothing is given back: ${share.message}`);
  const store = async (sql: Sql): Promise<void> => {
    if (!('code' in share)) await giveBackOnce(sql, share);
    await saveMemos(sql, [{ run: grant, memos: [{ key: receiptOf(request.key), kind: 'step', value: 'null' }] }]);
  };
  await untilAvailable('give back a quota', () => db.transaction(store), closing);
}

/**
 * True for a write that is done and has no receipt, because a proxy died in between or a person resolved it. Its host
 * must not replay it, but ask again and so get here.
 */
export function owesGiveBack(
  tools: readonly ToolConfig[],
  { key, kind, toolId }: RecalledRow,
  rows: readonly RecalledRow[],
): boolean {
  if (kind !== 'write' || !declaredTool(tools, toolId!)?.givesBack) return false;
  return !rows.some((row) => row.key === receiptOf(key));
}
