import { Controller, Param } from '@nestjs/common';
import { IsIn, IsOptional, IsString, Matches } from 'class-validator';
import {
  audit,
  CANDIDATE_STATUSES,
  closeWebReview,
  decideWebCandidate,
  findWebReview,
  Ledger,
  listWebCandidates,
  listWebReviews,
  rereadWebPage,
  type CandidateStatus,
} from '#ledger';
import type { Sql } from '#state';
import { Endpoint, Input, type Operation } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { DEFAULT_PAGE, Paged, pageOf, type Page } from '../http/page.js';
import type { Principal } from '../http/principal.js';
import { listOf, object, TEXT } from '../http/schemas.js';
import { found, NAME } from './ids.js';
import { CANDIDATE, REVIEW } from './schemas.js';

class CandidateFilter {
  /** Default pending. */
  @IsOptional() @IsIn(CANDIDATE_STATUSES) status?: CandidateStatus;
  @IsOptional() @IsString() @Matches(NAME) seed?: string;
}
class CandidateQuery extends Paged(CandidateFilter) {}
class ReviewQuery extends Paged(class {}) {}

const decision = (kind: 'candidate' | 'review', verb: string, summary: string): Operation => ({
  method: 'POST',
  path: `/v1/web/${kind}s/:id/${verb}`,
  summary,
  scopes: ['operate'],
  responses: [[200, `The ${kind}.`, kind === 'candidate' ? CANDIDATE : object({ id: TEXT }, ['id'])]],
});

/** What waits for a person: candidates, and pages that could not be read. */
@Controller()
export class WebQueuesController {
  constructor(private readonly ledger: Ledger) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/web/candidates',
    summary: 'List links that were found in content, best first',
    scopes: ['read'],
    query: CandidateQuery,
    responses: [[200, 'A page.', listOf(CANDIDATE)]],
  })
  async candidates(
    @Input() { status = 'pending', seed, cursor, limit = DEFAULT_PAGE }: CandidateQuery,
  ): Promise<Page<object>> {
    const rows = await listWebCandidates(this.ledger.db, { status, seed, afterId: cursor, limit: limit + 1 });
    return pageOf(
      rows,
      limit,
      ({ id }) => id,
      (row) => row,
    );
  }

  @Endpoint(decision('candidate', 'promote', 'Fetch the candidate, under its seed'))
  promote(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.decide(caller, 'candidate.promote', 'candidate', id, (sql) =>
      decideWebCandidate(sql, id, 'promoted', caller.name),
    );
  }

  @Endpoint(decision('candidate', 'reject', 'Never fetch the candidate'))
  reject(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.decide(caller, 'candidate.reject', 'candidate', id, (sql) =>
      decideWebCandidate(sql, id, 'rejected', caller.name),
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/web/reviews',
    summary: 'List pages in which a required field was not found',
    scopes: ['read'],
    query: ReviewQuery,
    responses: [[200, 'A page, without snapshots.', listOf(REVIEW)]],
  })
  async reviews(@Input() { cursor, limit = DEFAULT_PAGE }: ReviewQuery): Promise<Page<object>> {
    return pageOf(
      await listWebReviews(this.ledger.db, cursor, limit + 1),
      limit,
      ({ id }) => id,
      (row) => row,
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/web/reviews/:id',
    summary: 'One review, with its snapshot',
    scopes: ['read'],
    responses: [[200, "The review. Its snapshot is the site's own markup: show it as text.", REVIEW]],
  })
  review(@Param('id') id: string): Promise<object> {
    return found('review', id, () => findWebReview(this.ledger.db, id));
  }

  @Endpoint(decision('review', 'retry', "Read a source's page again; success closes the review"))
  retry(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.decide(
      caller,
      'review.retry',
      "source's page with the id",
      id,
      async (sql) => (await rereadWebPage(sql, id)) && { id },
    );
  }

  @Endpoint(decision('review', 'dismiss', 'Close the review'))
  dismiss(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.decide(
      caller,
      'review.dismiss',
      'review',
      id,
      async (sql) => (await closeWebReview(sql, id)) && { id },
    );
  }

  private decide(
    { name: actor }: Principal,
    action: string,
    what: string,
    id: string,
    work: (sql: Sql) => Promise<object | false | undefined>,
  ): Promise<object> {
    return found(what, id, () =>
      this.ledger.db.transaction(async (sql) => {
        const done = await work(sql);
        if (done) await audit(sql, { actor, action, target: id });
        return done;
      }),
    );
  }
}
