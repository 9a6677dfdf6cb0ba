import { Injectable } from '@nestjs/common';
import { retryable, type ReachError } from '#events';
import { toAll } from '#flows';
import { HOT, Platform } from '#platform';
import { log } from '#support';
import type { SendResult, Tool } from '#tools';

const DEFAULT_THRESHOLD = 10;
const DEFAULT_OPEN_MS = 5000;
const FAILURES_TTL_MS = 3_600_000;

export interface BreakerState {
  open: boolean;
  /** In a row, across replicas. */
  failures: number;
}

interface Pass {
  probe: boolean;
  failures: number;
}

const failuresKey = (tool: Tool): string => `failures:${tool.config.toolId}`;
const thresholdOf = ({ config }: Tool): number => config.breaker?.failureThreshold ?? DEFAULT_THRESHOLD;
const openMsOf = ({ config }: Tool): number => config.breaker?.openMs ?? DEFAULT_OPEN_MS;

/** One breaker per tool, shared by all replicas. When it has been open long enough, one call goes through to probe. */
@Injectable()
export class Breakers {
  /** Tools with a failure here since the count was last reset, which a call begun before it has not seen. */
  private readonly failing = new Set<string>();

  constructor(private readonly platform: Platform) {}

  async read(tool: Tool): Promise<BreakerState> {
    const [open, failures] = await this.platform.hot.get([HOT.breaker(tool.config.toolId), failuresKey(tool)]);
    return { open: open !== undefined, failures: Number(failures ?? 0) };
  }

  async pass(tool: Tool, { open, failures }: BreakerState): Promise<Pass | undefined> {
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

  /** `sent` is undefined if nothing was learned about the tool. A refusal such as a 404 or 429 shows that it is up. */
  async report(tool: Tool, { probe, failures }: Pass, sent: SendResult | undefined): Promise<void> {
    const { hot } = this.platform;
    const { toolId } = tool.config;
    const key = HOT.breaker(toolId);
    if (sent && !sent.ok && sent.error.retryable && sent.error.code !== 'RATE_LIMITED') {
      this.failing.add(toolId);
      const inARow = await hot.add(failuresKey(tool), 1, FAILURES_TTL_MS + openMsOf(tool));
      if (inARow < thresholdOf(tool) && !probe) return;
      if (inARow === thresholdOf(tool)) log.warn({ toolId, failures: inARow }, 'A breaker opened');
      await hot.set([{ key, value: 'open', ttlMs: openMsOf(tool) }]);
      return;
    }
    const reset = sent && (this.failing.delete(toolId) || failures > 0);
    if (reset || probe) await hot.delete([...(reset ? [failuresKey(tool)] : []), ...(probe ? [key] : [])]);
    if (sent && probe) {
      log.info({ toolId }, 'A breaker closed');
      this.platform.hint(toAll({ kind: 'changed', what: 'gates' }));
    }
  }

  refusal(tool: Tool): ReachError {
    const message = `${tool.id} was not called: its breaker is open after ${thresholdOf(tool)} failures in a row.`;
    return retryable('CIRCUIT_OPEN', message, { stage: 'breaker', toolId: tool.id, retryAfterMs: openMsOf(tool) });
  }
}
