import { setMaxListeners } from 'node:events';
import { toolOfSource, toolTimeoutMs, type SourceConfig } from '#config';
import { retryable, type ReachError } from '#events';
import { gateOf } from '#flows';
import { canonicalJson, digest } from '#json';
import { claimWebPages, releaseWebSite, syncWebSource, type DuePage, type Ledger } from '#ledger';
import { GateWatch, type Platform } from '#platform';
import { Loop, reportFailure, untilAvailable } from '#support';
import { intervalSecOf, triggerOfSource } from '#triggers';
import { DEFAULT_OPTIONS, linksWanted, rulesFor, startsOf, type Crawl, type Validators } from '#web';
import type { Tools } from '../tools.js';
import type { WebServices } from './services.js';
import { postpone, settle, standingOf, type TimedSource } from './settle.js';

const POLL_MS = 1000;
/** A page whose turn is further off than this goes back to the ledger, and frees its place. */
const MAX_WAIT_MS = 2000;
/** The least time for a visit, which nobody waits on: enough for robots.txt, redirects and a browser. */
const MIN_VISIT_MS = 60_000;
const LEASE_MARGIN_MS = 10_000;

/** Takes the pages that triggers and links have made due, most pressing first, and has the web tools visit them. */
export class Crawler {
  private readonly loop = new Loop('crawl', () => this.claim());
  private readonly visits = new Set<Promise<void>>();
  private readonly stopping = new AbortController();
  private readonly gates: GateWatch;
  private synced?: { configs: readonly SourceConfig[]; sources: TimedSource[] };

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly tools: Tools,
    private readonly services: WebServices,
  ) {
    this.gates = new GateWatch(platform.hot, () => []);
    setMaxListeners(0, this.stopping.signal);
    this.loop.start();
  }

  wake(): void {
    this.loop.wake();
  }

  /** Visits under way are cut off. Their pages are still due. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.loop.stop();
    await Promise.allSettled(this.visits);
  }

  private async sync(configs: readonly SourceConfig[]): Promise<TimedSource[]> {
    if (configs === this.synced?.configs) return this.synced.sources;
    const sources = configs.map((source) => ({ ...source, intervalSec: intervalSecOf(triggerOfSource(source)) }));
    for (const source of sources) {
      const config = digest(canonicalJson(source));
      await this.ledger.db.transaction((sql) => syncWebSource(sql, config, startsOf(source), standingOf(source, 1)));
    }
    this.synced = { configs, sources };
    return sources;
  }

  private async claim(): Promise<number> {
    const { sources: configs, tools } = this.platform.project;
    if (configs.length === 0) return 2 ** 31 - 1;
    const [sources] = await Promise.all([this.sync(configs), this.gates.refresh()]);
    this.services.archive();
    const open = sources.filter((source) => !this.gates.isPaused(gateOf('tool', toolOfSource(source, tools)!.toolId)));
    const used = [...new Set(open.map((source) => toolOfSource(source, tools)!))];
    // Twice the slots, as some visits are waiting for their site or being parsed.
    const room =
      2 * used.reduce((sum, { concurrency = DEFAULT_OPTIONS.concurrency }) => sum + concurrency, 0) - this.visits.size;
    if (room <= 0) return POLL_MS;
    const timeoutMs = Math.max(MIN_VISIT_MS, ...used.map(toolTimeoutMs));
    const byName = new Map(open.map((source) => [source.name, source]));
    for (const page of await claimWebPages(this.ledger.db, [...byName.keys()], room, timeoutMs + LEASE_MARGIN_MS)) {
      const source = byName.get(page.source)!;
      const visit = this.visit(page, source, toolOfSource(source, tools)!.toolId, timeoutMs).finally(() => {
        this.visits.delete(visit);
        // Visits that end close together share one claim.
        this.loop.wake(25);
      });
      this.visits.add(visit);
      this.platform.inBackground('visit a page', visit);
    }
    return POLL_MS;
  }

  private async visit(page: DuePage, source: TimedSource, toolId: string, timeoutMs: number): Promise<void> {
    const { signal } = this.stopping;
    const validators = JSON.parse(page.validators ?? '{}') as Validators;
    const crawl: Crawl = {
      scheduled: { validators, maxWaitMs: MAX_WAIT_MS },
      timing: { waitedMs: page.waitedMs },
      timezone: source.timezone,
      linksTo: linksWanted(source, page.role),
    };
    // The span of a visit that is put off never ends, and so is never sent.
    const span = this.platform.tracer?.visit(source.name, {
      trace: page.trace ?? undefined,
      correlationId: page.correlationId ?? undefined,
    });
    const error = await this.tools.keepingOpen(async (): Promise<ReachError | undefined> => {
      const tool = await this.tools.registry.resolve(toolId);
      const args = {
        url: page.url,
        fields: rulesFor(source, page.role),
        ...(source.profile && { profile: source.profile }),
      };
      const prepared = 'code' in tool ? tool : tool.prepare(args);
      if ('code' in prepared) return prepared;
      const sent = await prepared.send({ timeoutMs, signal, crawl });
      return sent.ok ? undefined : sent.error;
    });
    if (error && signal.aborted) return void (await releaseWebSite(this.ledger.db, page, 0));
    if (error?.code === 'RATE_LIMITED')
      return this.ledger.db.transaction((sql) => postpone(sql, page, crawl.timing, error));
    span?.end(error ? 'failed' : 'succeeded', error);
    const { discovery } = this.platform.project;
    const { ids } = this.ledger.keys;
    const store = (outcome: ReachError | undefined): Promise<void> => {
      const visited = { page, source, discovery, crawl, error: outcome, trace: span?.traceparent };
      return untilAvailable(
        'store a page',
        () => this.ledger.transact((sql, messages) => settle({ sql, messages, ids }, visited)),
        signal,
      );
    };
    // A page that cannot be stored would otherwise stay at the head of its site's queue for good.
    await store(error).catch((fault: unknown) => {
      if (signal.aborted) throw fault;
      reportFailure('store a page', fault);
      return store(retryable('TOOL_FAILED', "The page could not be stored. The tool-proxy's log says why."));
    });
  }
}
