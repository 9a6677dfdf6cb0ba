import { setMaxListeners } from 'node:events';
import { toolOfSource, toolTimeoutMs, type SourceConfig } from '#config';
import { retryable, type ReachError } from '#events';
import { gateOf } from '#flows';
import { canonicalJson, digest } from '#json';
import { claimWebPages, releaseWebSite, syncWebSource, type DuePage, type Ledger } from '#ledger';
import { GateWatch, type Platform } from '#platform';
import { Loop, reportFailure, untilAvailable } from '#support';
import { DEFAULT_OPTIONS, isPostponed, rulesFor, startsOf, type Crawl, type Validators } from '#web';
import type { Tools } from '../tools.js';
import type { WebServices } from './services.js';
import { postpone, settle, standingOf } from './settle.js';

const POLL_MS = 1000;
/** A page whose turn is further off than this goes back to the ledger, and frees its place. */
const MAX_WAIT_MS = 2000;
/** The least time for a visit, which nobody waits on: enough for robots.txt, redirects and a browser. */
const MIN_VISIT_MS = 60_000;
const LEASE_MARGIN_MS = 10_000;

/** Takes due pages from the ledger, most pressing first, and has the web tools visit them. */
export class Crawler {
  private readonly loop = new Loop('crawl', () => this.claim());
  private readonly visits = new Set<Promise<void>>();
  private readonly stopping = new AbortController();
  private readonly gates: GateWatch;
  private synced?: readonly SourceConfig[];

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

  private async sync(sources: readonly SourceConfig[]): Promise<void> {
    if (sources === this.synced) return;
    for (const source of sources) {
      const config = digest(canonicalJson(source));
      await this.ledger.db.transaction((sql) => syncWebSource(sql, config, startsOf(source), standingOf(source, 1)));
    }
    this.synced = sources;
  }

  private async claim(): Promise<number> {
    const { sources, tools } = this.platform.project;
    if (sources.length === 0) return 2 ** 31 - 1;
    await Promise.all([this.sync(sources), this.gates.refresh()]);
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

  private async visit(page: DuePage, source: SourceConfig, toolId: string, timeoutMs: number): Promise<void> {
    const { signal } = this.stopping;
    const validators = JSON.parse(page.validators ?? '{}') as Validators;
    const crawl: Crawl = {
      scheduled: { validators, maxWaitMs: MAX_WAIT_MS },
      timing: { waitedMs: 0 },
      timezone: source.timezone,
    };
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
    if (error && isPostponed(error, crawl.timing))
      return this.ledger.db.transaction((sql) => postpone(sql, page, source, error));
    const { discovery } = this.platform.project;
    const { ids } = this.ledger.keys;
    const store = (outcome: ReachError | undefined): Promise<void> => {
      const visited = { page, source, discovery, crawl, error: outcome };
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
