import { Controller, Headers, Param, Res } from '@nestjs/common';
import { IsOptional } from 'class-validator';
import type { FastifyReply } from 'fastify';
import { diffRoutes, Whole, type RoutesDiff } from '#config';
import { indexKey } from '#flows';
import { findRevision, Ledger, listRevisions, liveReplicas, type Revision } from '#ledger';
import { Endpoint, Input } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { DEFAULT_PAGE, numberIn, pageOf, PagingQuery, wholePage, type Page } from '../http/page.js';
import type { Principal } from '../http/principal.js';
import { notFound } from '../http/problem.js';
import { array, listOf, object, TEXT, WHOLE } from '../http/schemas.js';
import { RouteChanges, type Changed } from './route-changes.js';
import { CHANGED, DIFF, ROUTE, SUMMARY } from './schemas.js';
import { tagged } from './tagged.js';

class DiffQuery {
  /** Default the revision before. */
  @IsOptional() @Whole(0, Number.MAX_SAFE_INTEGER) from?: number;
}

const HEAD = {
  revision: WHOLE,
  at: WHOLE,
  actor: TEXT,
  origin: { enum: ['file', 'api', 'rollback'] },
  changes: SUMMARY,
};
const REPLICA = object({ id: TEXT, tiers: array(TEXT), revision: WHOLE, fileDigest: TEXT, seenAt: WHOLE }, [
  'id',
  'revision',
]);

@Controller()
export class RevisionsController {
  constructor(
    private readonly ledger: Ledger,
    private readonly changes: RouteChanges,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/config/revisions',
    summary: "The routes' history, newest first",
    scopes: ['read', 'configure'],
    query: PagingQuery,
    responses: [[200, 'A page.', listOf(object(HEAD, Object.keys(HEAD)))]],
  })
  async list(@Input() { cursor, limit = DEFAULT_PAGE }: PagingQuery): Promise<Page<object>> {
    const found = await listRevisions(this.ledger.db, numberIn(cursor), limit + 1);
    return pageOf(
      found,
      limit,
      ({ revision }) => String(revision),
      (head) => head,
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/config/revisions/:revision',
    summary: 'One revision, with its routes',
    scopes: ['read', 'configure'],
    responses: [[200, 'The revision.', object({ ...HEAD, routes: array(ROUTE) }, ['revision', 'routes'])]],
  })
  async get(@Param('revision') revision: string): Promise<Revision> {
    const found = /^\d{1,15}$/.test(revision) && (await findRevision(this.ledger.db, Number(revision)));
    if (!found) throw notFound(`revision "${indexKey(revision)}"`);
    return found;
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/config/revisions/:revision/diff',
    summary: 'How a revision differs from the one before, or from another',
    scopes: ['read', 'configure'],
    query: DiffQuery,
    responses: [[200, 'The routes that differ.', DIFF]],
  })
  async diff(@Param('revision') revision: string, @Input() query: DiffQuery): Promise<RoutesDiff> {
    const to = await this.get(revision);
    const from = query.from ?? to.revision - 1;
    return diffRoutes(from === 0 ? [] : (await this.get(String(from))).routes, to.routes);
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/config/revisions/:revision/rollback',
    summary: "Make a new revision with this one's routes",
    scopes: ['configure'],
    responses: CHANGED,
  })
  async rollback(
    @Caller() caller: Principal,
    @Param('revision') revision: string,
    @Headers('if-match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Changed> {
    const { routes } = await this.get(revision);
    return tagged(reply, this.changes.apply({ caller, ifMatch, origin: 'rollback', edit: () => ({ routes }) }));
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/config/replicas',
    summary: 'Which revision each gateway and router runs',
    scopes: ['read', 'configure'],
    responses: [[200, 'The live ones.', listOf(REPLICA)]],
  })
  async replicas(): Promise<Page<object>> {
    return wholePage(await liveReplicas(this.ledger.db));
  }
}
