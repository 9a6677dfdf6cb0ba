import type { AgentExecutor, ExecutionResult } from '#sdk';
import { nowUs } from '../stats.js';
import { tally } from './tally.js';

/** What an agent does before it succeeds. With nothing set, it is the no-op. */
export interface Behaviour {
  /** Calls a tool, with `args`, the payload's own `args`, or else the event's key and number. */
  calls?: boolean;
  toolId?: string;
  args?: object;
  waitsMs?: number;
  /** The share of events whose first attempt fails. */
  fails?: number;
  concurrency?: number;
}

export function agents(names: string[], behaviour: Behaviour): AgentExecutor[] {
  const { calls, args, waitsMs, toolId = 'tool', fails = 0, concurrency } = behaviour;
  const died = new Set<string>();
  const handle: AgentExecutor['handle'] = async (event, ctx): Promise<ExecutionResult> => {
    const n = event.payload.n as number;
    if (n % 10 < fails * 10 && ctx.attempt === 1) return { success: false, error: 'Try again.' };
    if (event.payload.diesOnce && !died.delete(event.eventId)) {
      died.add(event.eventId);
      return { success: false, error: 'Replay me.', retryable: false };
    }
    if (waitsMs) await new Promise((resolve) => setTimeout(resolve, waitsMs));
    const calledUs = calls ? nowUs() : undefined;
    if (calls) {
      const { success, error } = await ctx.callTool(toolId, args ?? event.payload.args ?? { key: event.bizKey, n });
      if (!success) return { success, error };
    }
    tally(event, calledUs);
    return { success: true };
  };
  return names.map((name) => ({ name, concurrency, handle }));
}
