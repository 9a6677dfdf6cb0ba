import { Controller, Param } from '@nestjs/common';
import { IsOptional, IsString, Matches } from 'class-validator';
import { Text, Whole } from '#config';
import { findWebDocument, Ledger, listWebDocuments, rateWebDocument, webDocumentCursor } from '#ledger';
import { Endpoint, Input } from '../http/endpoint.js';
import { DEFAULT_PAGE, Paged, pageOf, type Page } from '../http/page.js';
import { listOf, object, TEXT } from '../http/schemas.js';
import { found, NAME } from './ids.js';
import { DOCUMENT } from './schemas.js';

class DocumentFilter {
  @IsOptional() @IsString() @Matches(NAME) source?: string;
  @IsOptional() @Text(200) query?: string;
  @IsOptional() @Whole(0, Number.MAX_SAFE_INTEGER) since?: number;
}
class DocumentQuery extends Paged(DocumentFilter) {}

class VersionQuery {
  @IsOptional() @Whole(1, 2 ** 31 - 1) version?: number;
}

class RatingBody {
  @Whole(1, 5) rating!: number;
}

@Controller()
export class WebDocumentsController {
  constructor(private readonly ledger: Ledger) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/web/documents',
    summary: 'List stored documents, last changed first',
    scopes: ['read'],
    query: DocumentQuery,
    responses: [[200, 'A page, without their content.', listOf(DOCUMENT)]],
  })
  async list(@Input() { limit = DEFAULT_PAGE, ...filter }: DocumentQuery): Promise<Page<object>> {
    const documents = await listWebDocuments(this.ledger.db, { ...filter, limit: limit + 1 });
    return pageOf(documents, limit, webDocumentCursor, (document) => document);
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/web/documents/:id',
    summary: "A document's last version, or an earlier one",
    scopes: ['read'],
    query: VersionQuery,
    responses: [[200, 'The document.', DOCUMENT]],
  })
  get(@Param('id') id: string, @Input() { version }: VersionQuery): Promise<object> {
    const what = version ? `version ${version} of document` : 'document';
    return found(what, id, () => findWebDocument(this.ledger.db, id, version));
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/web/documents/:id/rating',
    summary: 'Rate a document from 1 to 5, which re-weights its source',
    scopes: ['operate'],
    body: RatingBody,
    responses: [
      [200, 'Its source.', object({ source: TEXT, weight: { type: 'number' }, paused: { type: 'boolean' } })],
    ],
  })
  rate(@Param('id') id: string, @Input() { rating }: RatingBody): Promise<object> {
    return found('document', id, () => this.ledger.db.transaction((sql) => rateWebDocument(sql, id, rating)));
  }
}
