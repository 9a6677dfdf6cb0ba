import { applyDecorators, Controller, Param } from '@nestjs/common';
import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsIn, IsOptional, IsString, Length, Matches } from 'class-validator';
import { Ledger, listAudit } from '#ledger';
import { Endpoint, Input } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { DEFAULT_PAGE, numberIn, pageOf, PagingQuery, wholePage, type Page } from '../http/page.js';
import { LIMITS, SCOPES, type Principal, type Scope } from '../http/principal.js';
import { invalid } from '../http/problem.js';
import { array, listOf, object, TEXT, WHOLE } from '../http/schemas.js';
import { StoredKeys } from './stored-keys.js';

/** Actors in the audit log that are no stored key. */
const RESERVED_NAMES = ['admin', 'token', 'file'];

const Names = (): PropertyDecorator =>
  applyDecorators(
    IsOptional(),
    IsArray(),
    ArrayNotEmpty(),
    ArrayMaxSize(1000),
    IsString({ each: true }),
    Length(1, 1024, { each: true }),
  );

class NewKey {
  @IsString() @Matches(/^[\p{L}\p{M}\p{Nd}_.@-]{1,64}$/u) name!: string;
  @IsArray() @ArrayNotEmpty() @ArrayMaxSize(SCOPES.length) @IsIn(SCOPES, { each: true }) scopes!: Scope[];
  @Names() sources?: string[];
  @Names() routes?: string[];
  @Names() agents?: string[];
  @Names() tools?: string[];
}

const KEY = {
  keyId: TEXT,
  name: TEXT,
  scopes: array({ enum: SCOPES }),
  ...Object.fromEntries(LIMITS.map((limit) => [limit, array(TEXT)])),
  createdAt: WHOLE,
  revokedAt: WHOLE,
};
const ALWAYS = ['keyId', 'name', 'scopes'];
const ENTRY = object({ id: WHOLE, at: WHOLE, actor: TEXT, action: TEXT, target: TEXT, detail: {} }, ['id', 'action']);

@Controller()
export class KeysController {
  constructor(
    private readonly keys: StoredKeys,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/keys',
    summary: 'The stored API keys, without the keys themselves',
    scopes: ['admin'],
    responses: [[200, 'All of them, the revoked ones too.', listOf(object(KEY, ALWAYS))]],
  })
  async list(): Promise<Page<object>> {
    return wholePage(await this.keys.list());
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/keys',
    summary: 'Create an API key',
    scopes: ['admin'],
    body: NewKey,
    responses: [[201, 'The key is shown this once.', object({ ...KEY, key: TEXT }, [...ALWAYS, 'key'])]],
  })
  create(@Caller() caller: Principal, @Input() { name, ...rights }: NewKey): Promise<object> {
    if (RESERVED_NAMES.includes(name)) throw invalid('name', `"${name}" is reserved.`);
    const limit = LIMITS.find((each) => rights[each]);
    if (limit && rights.scopes.includes('admin'))
      throw invalid(limit, 'cannot limit a key with the admin scope, which could create itself a wider one.');
    return this.keys.create(caller, name, rights);
  }

  @Endpoint({
    method: 'DELETE',
    path: '/v1/keys/:id',
    summary: 'Revoke a key, by its id or name, and the tokens that it issued',
    scopes: ['admin'],
    responses: [[200, 'The revoked key.', object(KEY, ALWAYS)]],
  })
  revoke(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.keys.revoke(caller, id);
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/audit',
    summary: 'Who changed what, newest first',
    scopes: ['admin'],
    query: PagingQuery,
    responses: [[200, 'A page.', listOf(ENTRY)]],
  })
  async audit(@Input() { cursor, limit = DEFAULT_PAGE }: PagingQuery): Promise<Page<object>> {
    const found = await listAudit(this.ledger.db, numberIn(cursor), limit + 1);
    return pageOf(
      found,
      limit,
      ({ id }) => String(id),
      (entry) => entry,
    );
  }
}
