import { Injectable } from '@nestjs/common';
import type { Answered, CatalogueEntry } from '#calls';
import { declaredTool } from '#config';
import { stringifyJson } from '#json';
import { Platform } from '#platform';
import { Tools } from './tools.js';

const SAMPLES = 1000;
const SHARE_AFTER_MS = 1000;
const LATENCY_TTL_MS = 7 * 86_400_000;
const latencyKey = (toolId: string): string => `latency:${toolId}`;

/** Describes the tools, with how long their recent successful calls took. */
@Injectable()
export class Catalogue {
  private readonly latencies = new Map<string, { samples: Float32Array; count: number; sharing: boolean }>();

  constructor(
    private readonly platform: Platform,
    private readonly tools: Tools,
  ) {}

  mayBeDiscovered(toolId: string): boolean {
    return this.tools.configs.some(({ type, toolId: server }) => type === 'mcp' && toolId.startsWith(`${server}.`));
  }

  observe(toolId: string, ms: number): void {
    let latency = this.latencies.get(toolId);
    if (!latency)
      this.latencies.set(toolId, (latency = { samples: new Float32Array(SAMPLES), count: 0, sharing: false }));
    latency.samples[latency.count++ % SAMPLES] = ms;
    if (latency.sharing) return;
    latency.sharing = true;
    setTimeout(() => void this.share(toolId), SHARE_AFTER_MS).unref();
  }

  async describe(entryIds: string[] | undefined): Promise<Answered> {
    const described = await this.tools.keepingOpen(() => this.tools.registry.describe(entryIds));
    await Promise.all([...this.latencies.keys()].map((toolId) => this.share(toolId)));
    const observed = await this.platform.hot.get(described.map(({ toolId }) => latencyKey(toolId)));
    const entries = described.map((tool, index): CatalogueEntry => ({
      ...tool,
      entryId: declaredTool(this.tools.configs, tool.toolId)?.entryId ?? tool.toolId,
      observed: observed[index] === undefined ? undefined : (JSON.parse(observed[index]) as CatalogueEntry['observed']),
    }));
    return { reply: { kind: 'done' }, body: stringifyJson(entries) };
  }

  private share(toolId: string): Promise<void> {
    const latency = this.latencies.get(toolId)!;
    latency.sharing = false;
    const sorted = latency.samples.slice(0, latency.count).sort();
    const p99Ms = Math.ceil(sorted[Math.ceil(sorted.length * 0.99) - 1]!);
    const value = JSON.stringify({ calls: sorted.length, p99Ms, suggestedTimeoutMs: Math.ceil(p99Ms * 1.5) });
    return this.platform.hot.set([{ key: latencyKey(toolId), value, ttlMs: LATENCY_TTL_MS }]);
  }
}
