import { Controller } from '@nestjs/common';
import { IsIn, IsOptional } from 'class-validator';
import { Text } from '#config';
import { Ledger, readCards } from '#ledger';
import { Platform } from '#platform';
import type { Card } from '#team';
import { Endpoint, Input } from '../http/endpoint.js';
import { wholePage, type Page } from '../http/page.js';
import { listOf } from '../http/schemas.js';
import { CARD, CARD_KEY } from './schemas.js';

class DirectoryQuery {
  @IsOptional() @Text(512) agent?: string;
  @IsOptional() @Text(512) role?: string;
  @IsOptional() @Text(512) capability?: string;
  @IsOptional() @Text(512) resource?: string;
  @IsOptional() @IsIn(['true', 'false']) hasRoom?: 'true' | 'false';
}

@Controller()
export class DirectoryController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/directory',
    summary: 'Signed cards of the agents that have a profile: who can do a thing, owns a resource or has room',
    scopes: ['read'],
    query: DirectoryQuery,
    responses: [[200, 'All that match, by name.', listOf(CARD)]],
  })
  async list(@Input() { hasRoom, ...query }: DirectoryQuery): Promise<Page<Card>> {
    return wholePage(
      await readCards(this.ledger, this.platform.settings, { ...query, hasRoom: hasRoom && hasRoom === 'true' }),
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/directory/key',
    summary: 'The public key that checks cards',
    scopes: ['read', 'execute'],
    responses: [[200, 'The key, in PEM.', CARD_KEY]],
  })
  key(): object {
    return { algorithm: 'Ed25519', publicKey: this.ledger.keys.cards.publicKey };
  }
}
