import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { toolTimeoutMs } from '#config';
import { toAll } from '#flows';
import { HOT, Platform } from '#platform';
import { log, Loop } from '#support';
import { Tools } from './tools.js';

const DEFAULT_INTERVAL_MS = 5000;
/** A tool that fails a probe is asked again this soon: to confirm it, and then to notice its return. */
const RECHECK_MS = 1000;
const CONFIRM_MS = 100;

/** Probes each tool that has a `healthCheckPath`. Two failures in a row mark it down, and one success up. */
@Injectable()
export class Health implements OnModuleInit, OnModuleDestroy {
  private readonly loops = new Map<string, Loop>();
  private destroyed = false;

  constructor(
    private readonly platform: Platform,
    private readonly tools: Tools,
  ) {}

  onModuleInit(): void {
    this.follow();
    this.platform.onReload(() => this.destroyed || this.follow());
  }

  onModuleDestroy(): void {
    this.destroyed = true;
    for (const loop of this.loops.values()) void loop.stop();
  }

  private follow(): void {
    const probed = new Set(
      this.tools.configs.filter(({ healthCheckPath }) => healthCheckPath).map(({ toolId }) => toolId),
    );
    for (const [toolId, loop] of this.loops) {
      loop.wake();
      if (probed.has(toolId)) continue;
      this.loops.delete(toolId);
      // Nothing else would mark it up again.
      void loop.stop().then(() => this.platform.hot.delete([HOT.down(toolId)]));
    }
    for (const toolId of probed) {
      if (!this.loops.has(toolId)) this.loops.set(toolId, this.watch(toolId));
      this.loops.get(toolId)!.start();
    }
  }

  private watch(toolId: string): Loop {
    const { hot, closing } = this.platform;
    let failures = 0;
    return new Loop(`probe ${toolId}`, async () => {
      const config = this.tools.configs.find((tool) => tool.toolId === toolId)!;
      const { healthCheckIntervalMs: intervalMs = DEFAULT_INTERVAL_MS } = config;
      const problem = await this.tools.keepingOpen(() => this.tools.registry.probe(toolId));
      if (closing.aborted) return intervalMs;
      if (problem === undefined) {
        await hot.delete([HOT.down(toolId)]);
        if (failures >= 2) {
          log.info({ toolId }, 'A tool is back');
          this.platform.hint(toAll({ kind: 'changed', what: 'gates' }));
        }
        failures = 0;
        return intervalMs;
      }
      if (++failures === 1) return CONFIRM_MS;
      if (failures === 2) log.warn({ toolId, cause: problem }, 'A tool is down; work that depends on it is held');
      await hot.set([{ key: HOT.down(toolId), value: problem, ttlMs: 3 * RECHECK_MS + toolTimeoutMs(config) }]);
      return Math.min(intervalMs, RECHECK_MS);
    });
  }
}
