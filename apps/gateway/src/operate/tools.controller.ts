import { Controller } from '@nestjs/common';
import type { CatalogueEntry } from '#calls';
import { gateOf } from '#flows';
import { parseVerbatim } from '#json';
import { Ledger, pausedGates } from '#ledger';
import { HOT, Platform } from '#platform';
import { Endpoint } from '../http/endpoint.js';
import { wholePage, type Page } from '../http/page.js';
import { listOf, object, TEXT, WHOLE } from '../http/schemas.js';
import { Catalogue } from './catalogue.js';

const TOOL = object(
  {
    toolId: TEXT,
    type: TEXT,
    description: TEXT,
    effect: { enum: ['read', 'write'] },
    inputSchema: { type: 'object' },
    timeoutMs: WHOLE,
    status: { enum: ['up', 'down', 'open', 'paused', 'disabled'] },
    observed: object({ calls: WHOLE, p99Ms: WHOLE, suggestedTimeoutMs: WHOLE }),
  },
  ['toolId', 'type', 'effect', 'status'],
);

@Controller()
export class ToolsController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly catalogue: Catalogue,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/tools',
    summary: 'Tools, their health and how long they take',
    scopes: ['read'],
    responses: [[200, 'All of them.', listOf(TOOL)]],
  })
  async list(): Promise<Page<object>> {
    const entries = parseVerbatim(await this.catalogue.describe()) as CatalogueEntry[];
    const paused = await pausedGates(this.ledger.db);
    const states = await this.platform.hot.get(
      entries.flatMap(({ entryId }) => [HOT.breaker(entryId), HOT.down(entryId)]),
    );
    return wholePage(
      entries.map((entry, index) => {
        const [breaker, down] = states.slice(2 * index);
        const failing = entry.error ? 'disabled' : down ? 'down' : breaker ? 'open' : 'up';
        return { ...entry, status: paused.has(gateOf('tool', entry.entryId)) ? 'paused' : failing, cause: down };
      }),
    );
  }
}
