import type { AgentExecutor, ExecutionResult } from '#sdk';
import { nowUs } from '../stats.js';
import { tally } from './tally.js';

/** What an agent does before it succeeds. With nothing set, it is the no-op. */
export interface Behaviour {
  /** Calls the tool `tool`, with `args` or else the event's key and number. */
  calls?: boolean;
  args?: object;
  waitsMs?: number;
  /** The share of events whose first attempt fails. */
  fails?: number;
  /** Each event becomes a dead letter, and succeeds when it is replayed. */
  diesOnce?: boolean;
  concurrency?: number;
}

export function agents(names: string[], behaviour: Behaviour): AgentExecutor[] {
  const { calls, args, waitsMs, fails = 0, diesOnce, concurrency } = behaviour;
  const died = new Set<string>();
  const handle: AgentExecutor['handle'] = async (event, ctx): Promise<ExecutionResult> => {
    const n = event.payload.n as number;
    if (n % 10 < fails * 10 && ctx.attempt === 1) return { success: false, error: 'Try again.' };
    if (waitsMs) await new Promise((resolve) => setTimeout(resolve, waitsMs));
    const calledUs = calls ? nowUs() : undefined;
    if (calls) {
      const { success, error } = await ctx.callTool('tool', args ?? { key: event.bizKey, n });
      if (!success) return { success, error };
    }
    tally(event, calledUs);
    if (!diesOnce || died.delete(event.eventId)) return { success: true };
    died.add(event.eventId);
    return { success: false, error: 'Not yet.', retryable: false };
  };
  return names.map((name) => ({ name, concurrency, handle }));
}
