import { Controller, Param } from '@nestjs/common';
import { readFailureFilter, type MemoryEntry } from '#commons';
import { RawJson, stringifyJson } from '#json';
import { failuresOf, Ledger, listBundles, listEntries, readBundle, walkChain } from '#ledger';
import { Platform } from '#platform';
import { Endpoint, Input } from '../http/endpoint.js';
import { DEFAULT_PAGE, pageOf, wholePage, type Page } from '../http/page.js';
import { notFound } from '../http/problem.js';
import { listOf } from '../http/schemas.js';
import { found } from '../web/ids.js';
import { accepted, BundleQuery, EntryQuery, FailureQuery } from './queries.js';
import { BUNDLE, CHAIN, ENTRY, FAILURES } from './schemas.js';

@Controller()
export class MemoryController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/memory/entries',
    summary: "List the hot entries of the agents' shared memory, newest first",
    scopes: ['read'],
    query: EntryQuery,
    responses: [[200, 'A page.', listOf(ENTRY)]],
  })
  async entries(@Input() { limit = DEFAULT_PAGE, cursor, ...filter }: EntryQuery): Promise<Page<object>> {
    const entries = await listEntries(this.ledger.db, { ...filter, before: cursor }, limit + 1);
    return pageOf(entries, limit, ({ entryId }) => entryId, this.shown);
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/memory/failures',
    summary: 'Has this failed before, and why?',
    scopes: ['read'],
    query: FailureQuery,
    responses: [[200, 'The answer.', FAILURES]],
  })
  async failures(@Input() query: FailureQuery): Promise<object> {
    const filter = accepted(() => readFailureFilter(query));
    const report = await failuresOf(this.ledger.db, filter);
    return { ...report, last: report.last && this.shown(report.last) };
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/memory/chains/:eventId',
    summary: 'Walk the causal chain back from an event',
    scopes: ['read'],
    responses: [[200, 'The event and its causes, nearest first, each with its entries.', CHAIN]],
  })
  async chain(@Param('eventId') eventId: string): Promise<object> {
    const { links, truncated } = await walkChain(this.ledger.db, eventId);
    if (links.length === 0) throw notFound(`event "${eventId.slice(0, 64)}"`);
    return { links: links.map((link) => ({ ...link, entries: link.entries.map(this.shown) })), truncated };
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/memory/bundles',
    summary: 'List the compressed bundles of older entries, newest first',
    scopes: ['read'],
    query: BundleQuery,
    responses: [[200, 'A page.', listOf(BUNDLE)]],
  })
  async bundles(@Input() { limit = DEFAULT_PAGE, cursor, ...filter }: BundleQuery): Promise<Page<object>> {
    const bundles = await listBundles(this.ledger.db, { ...filter, before: cursor }, limit + 1);
    return pageOf(
      bundles,
      limit,
      ({ bundleId }) => bundleId,
      (bundle) => bundle,
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/memory/bundles/:id',
    summary: 'Read the entries of a bundle, oldest first',
    scopes: ['read'],
    responses: [[200, 'All of them.', listOf(ENTRY)]],
  })
  async bundle(@Param('id') id: string): Promise<Page<object>> {
    return wholePage((await found('bundle', id, () => readBundle(this.ledger.db, id))).map(this.shown));
  }

  private readonly shown = (entry: MemoryEntry): MemoryEntry =>
    entry.detail === undefined
      ? entry
      : { ...entry, detail: new RawJson(this.platform.mask.within()(stringifyJson(entry.detail))) };
}
