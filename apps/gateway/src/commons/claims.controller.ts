import { Controller } from '@nestjs/common';
import { partyOf, pathOf, readNeeds, type Verdict } from '#commons';
import { conflictsOf, Ledger, listClaims, listEntries, type OpenClaim } from '#ledger';
import { Platform } from '#platform';
import { Endpoint, Input } from '../http/endpoint.js';
import { DEFAULT_PAGE, numberIn, pageOf, wholePage, type Page } from '../http/page.js';
import { listOf } from '../http/schemas.js';
import { accepted, ClaimQuery, PlanBody, VerdictQuery } from './queries.js';
import { CLAIM, CONFLICT, VERDICT } from './schemas.js';

function shown(claim: OpenClaim): object {
  const { state, passes, token, askedAt, grantedAt } = claim;
  return { ...partyOf(claim), state, passes, token, askedAt, grantedAt };
}

@Controller()
export class ClaimsController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/claims',
    summary: 'List the claims on resources that are held or deferred, earliest first',
    scopes: ['read'],
    query: ClaimQuery,
    responses: [[200, 'A page.', listOf(CLAIM)]],
  })
  async claims(@Input() { limit = DEFAULT_PAGE, cursor, ...filter }: ClaimQuery): Promise<Page<object>> {
    const claims = await listClaims(this.ledger.db, { ...filter, afterPlace: numberIn(cursor) }, limit + 1);
    return pageOf(claims, limit, ({ place }) => String(place), shown);
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/claims/conflicts',
    summary: 'Ask which claims a plan would meet, without claiming anything',
    scopes: ['read'],
    body: PlanBody,
    responses: [[200, 'The claims in its way.', listOf(CONFLICT)]],
  })
  async conflicts(@Input() { resources }: PlanBody): Promise<Page<object>> {
    const needs = accepted(() => readNeeds(resources, this.platform.settings.resources));
    return wholePage(await conflictsOf(this.ledger.db, needs));
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/verdicts',
    summary: 'List the verdicts on conflicting claims, newest first',
    scopes: ['read'],
    query: VerdictQuery,
    responses: [[200, 'A page.', listOf(VERDICT)]],
  })
  async verdicts(@Input() { limit = DEFAULT_PAGE, cursor, resource, ...filter }: VerdictQuery): Promise<Page<object>> {
    const target = resource && pathOf(resource);
    const entries = await listEntries(
      this.ledger.db,
      { ...filter, kind: 'verdict', target, before: cursor },
      limit + 1,
    );
    return pageOf(
      entries,
      limit,
      ({ entryId }) => entryId,
      ({ entryId, at, detail }) => ({ verdictId: entryId, at, ...(detail as Verdict) }),
    );
  }
}
