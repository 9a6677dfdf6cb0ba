import { Controller } from '@nestjs/common';
import { Health } from '#platform';
import { Endpoint, OPERATIONS } from './http/endpoint.js';
import { openApiDocument } from './http/openapi.js';
import { Problem } from './http/problem.js';

@Controller()
export class StatusController {
  constructor(private readonly health: Health) {}

  @Endpoint({
    method: 'GET',
    path: '/healthz',
    summary: 'Fails when only a restart will help',
    scopes: [],
    responses: [[200, 'Alive.']],
  })
  healthz(): object {
    return this.answer('/healthz');
  }

  @Endpoint({
    method: 'GET',
    path: '/readyz',
    summary: "Succeeds while this process can do its tiers' work",
    scopes: [],
    responses: [[200, 'Ready.']],
  })
  readyz(): object {
    return this.answer('/readyz');
  }

  @Endpoint({
    method: 'GET',
    path: '/openapi.json',
    summary: 'This document',
    scopes: [],
    responses: [[200, 'OpenAPI 3.1.']],
  })
  openApi(): object {
    return openApiDocument(OPERATIONS);
  }

  private answer(probe: '/healthz' | '/readyz'): object {
    const { failure, checks } = this.health.probe(probe);
    if (failure) throw new Problem(503, failure.code, failure.detail, { checks });
    return { status: 'ok', checks };
  }
}
