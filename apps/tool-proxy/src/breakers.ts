import { Injectable } from '@nestjs/common';
import { retryable, type ReachError } from '#events';
import { toAll } from '#flows';
import { HOT, Platform } from '#platform';
import { log } from '#support';
import type { Sent, Tool } from '#tools';

const DEFAULT_THRESHOLD = 10;
const DEFAULT_OPEN_MS = 5000;
const FAILURES_TTL_MS = 3_600_000;
/** A call that its caller left less time than this says nothing about the tool by timing out. */
const FAIR_TIMEOUT_MS = 1000;

export type Guarded = Pick<Tool, 'id' | 'config' | 'timeoutMs'>;

export interface BreakerState {
  open: boolean;
  /** In a row, across replicas. */
  failures: number;
}

interface Pass {
  probe: boolean;
  failures: number;
}

const failuresKey = (tool: Guarded): string => `failures:${tool.config.toolId}`;
const thresholdOf = ({ config }: Guarded): number => config.breaker?.failureThreshold ?? DEFAULT_THRESHOLD;
const openMsOf = ({ config }: Guarded): number => config.breaker?.openMs ?? DEFAULT_OPEN_MS;

/** What a sending shows of its tool. A refusal such as a 404, 409 or 429 shows that it is up. */
export function signOf(
  { timeoutMs }: Pick<Guarded, 'timeoutMs'>,
  sent: Sent | undefined,
): 'up' | 'failing' | undefined {
  if (!sent || sent.ok) return sent && 'up';
  const { code, status, budget, limit = Infinity } = sent.error;
  const wasRushed = code === 'TIMEOUT' && budget === 'timeoutMs' && limit < Math.min(timeoutMs, FAIR_TIMEOUT_MS);
  if (code === 'CANCELLED' || wasRushed) return undefined;
  return sent.error.retryable && code !== 'RATE_LIMITED' && status !== 409 ? 'failing' : 'up';
}

/** One breaker per tool, shared by all replicas. When it has been open long enough, one call goes through to probe. */
@Injectable()
export class Breakers {
  /** Tools with a failure here since the count was last reset, which a call begun before it has not seen. */
  private readonly failing = new Set<string>();
  /** Calls that arrive together share one. */
  private readonly readings = new Map<string, Promise<BreakerState>>();

  constructor(private readonly platform: Platform) {}

  read(tool: Guarded): Promise<BreakerState> {
    const { toolId } = tool.config;
    let reading = this.readings.get(toolId);
    if (!reading) {
      reading = this.platform.hot
        .get([HOT.breaker(toolId), failuresKey(tool)])
        .then(([open, failures]) => ({ open: open !== undefined, failures: Number(failures ?? 0) }));
      this.readings.set(toolId, reading);
      process.nextTick(() => this.readings.delete(toolId));
    }
    return reading;
  }

  async pass(tool: Guarded, { open, failures }: BreakerState): Promise<Pass | undefined> {
    if (open) return undefined;
    if (failures < thresholdOf(tool)) return { probe: false, failures };
    // The probe holds the breaker open for everyone else until it reports.
    const won = await this.platform.hot.setIfAbsent({
      key: HOT.breaker(tool.config.toolId),
      value: 'probing',
      ttlMs: tool.timeoutMs + 1000,
    });
    return won ? { probe: true, failures } : undefined;
  }

  /** `sent` is undefined if nothing was sent. */
  async report(tool: Guarded, { probe, failures }: Pass, sent: Sent | undefined): Promise<void> {
    const { hot } = this.platform;
    const { toolId } = tool.config;
    const key = HOT.breaker(toolId);
    // Sites back off one by one, and a few that are down must not stop the rest.
    const sign = tool.config.type === 'web' ? undefined : signOf(tool, sent);
    if (sign === 'failing') {
      this.failing.add(toolId);
      const inARow = await hot.add(failuresKey(tool), 1, FAILURES_TTL_MS + openMsOf(tool));
      if (inARow < thresholdOf(tool) && !probe) return;
      if (inARow === thresholdOf(tool)) log.warn({ toolId, failures: inARow }, 'A breaker opened');
      await hot.set([{ key, value: 'open', ttlMs: openMsOf(tool) }]);
      return;
    }
    const reset = sign && (this.failing.delete(toolId) || failures > 0);
    if (reset || probe) await hot.delete([...(reset ? [failuresKey(tool)] : []), ...(probe ? [key] : [])]);
    if (sign && probe) {
      log.info({ toolId }, 'A breaker closed');
      this.platform.hint(toAll({ kind: 'changed', what: 'gates' }));
    }
  }

  refusal(tool: Guarded): ReachError {
    const message = `${tool.id} was not called: its breaker is open after ${thresholdOf(tool)} failures in a row.`;
    return retryable('CIRCUIT_OPEN', message, { stage: 'breaker', toolId: tool.id, retryAfterMs: openMsOf(tool) });
  }
}
