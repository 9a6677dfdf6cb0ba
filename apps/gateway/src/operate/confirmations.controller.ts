import { Controller, Param } from '@nestjs/common';
import { IsIn, IsOptional } from 'class-validator';
import { Text } from '#config';
import {
  audit,
  CONFIRMATION_STATES,
  confirmationView,
  decideConfirmation,
  findConfirmation,
  Ledger,
  listConfirmations,
  type Confirmation,
  type ConfirmationState,
} from '#ledger';
import { Platform } from '#platform';
import { ApiKeys, type Principal } from '../http/api-keys.js';
import { Endpoint, Input, type Operation } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { DEFAULT_PAGE, Paged, pageOf, type Page } from '../http/page.js';
import { notFound, Problem } from '../http/problem.js';
import { listOf, object, ref, TEXT, WHOLE } from '../http/schemas.js';

class ConfirmationFilter {
  /** Default pending. */
  @IsOptional() @IsIn(CONFIRMATION_STATES) status?: ConfirmationState;
  @IsOptional() @Text(1024) correlationId?: string;
}
class ConfirmationQuery extends Paged(ConfirmationFilter) {}

class DecisionBody {
  @IsOptional() @Text(1000) reason?: string;
}

const ONE: Operation['responses'] = [[200, 'The confirmation.', ref('Confirmation')]];
const decision = (verb: string, summary: string): Operation => ({
  method: 'POST',
  path: `/v1/confirmations/:id/${verb}`,
  summary,
  scopes: ['confirm'],
  token: true,
  body: DecisionBody,
  responses: ONE,
});

@Controller()
export class ConfirmationsController {
  constructor(
    private readonly ledger: Ledger,
    private readonly keys: ApiKeys,
    private readonly platform: Platform,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/confirmations',
    summary: 'List calls that wait for a person, oldest first',
    scopes: ['read', 'confirm'],
    query: ConfirmationQuery,
    responses: [[200, 'A page.', listOf(ref('Confirmation'))]],
  })
  async list(
    @Input() { status = 'pending', correlationId, cursor, limit = DEFAULT_PAGE }: ConfirmationQuery,
  ): Promise<Page<object>> {
    const found = await listConfirmations(this.ledger.db, {
      state: status,
      correlationId,
      afterId: cursor,
      limit: limit + 1,
    });
    return pageOf(
      found,
      limit,
      ({ id }) => id,
      (one) => this.shown(one),
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/confirmations/:id',
    summary: 'One confirmation',
    scopes: ['read', 'confirm'],
    token: true,
    responses: ONE,
  })
  async get(@Param('id') id: string): Promise<object> {
    return this.shown(await this.find(id));
  }

  @Endpoint(decision('approve', 'Approve the call, with exactly its arguments'))
  approve(@Caller() caller: Principal, @Param('id') id: string, @Input() { reason }: DecisionBody): Promise<object> {
    return this.decide(id, { state: 'approved', by: caller.name, reason });
  }

  @Endpoint(decision('reject', 'Reject the call'))
  reject(@Caller() caller: Principal, @Param('id') id: string, @Input() { reason }: DecisionBody): Promise<object> {
    return this.decide(id, { state: 'rejected', by: caller.name, reason });
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/confirmations/:id/token',
    summary: 'A bearer token that can see and decide this one confirmation',
    scopes: ['confirm'],
    responses: [[200, 'For an end user.', object({ token: TEXT, expiresAt: WHOLE }, ['token', 'expiresAt'])]],
  })
  async token(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    const confirmation = await this.find(id);
    if (confirmation.state !== 'pending') throw alreadyDecided(confirmation);
    await audit(this.ledger.db, { actor: caller.name, action: 'confirmation.token', target: id });
    return { token: this.keys.confirmationToken(id, caller), expiresAt: confirmation.expiresAt };
  }

  private async decide(id: string, decision: Parameters<typeof decideConfirmation>[2]): Promise<object> {
    const { ids } = this.ledger.keys;
    const decided = await this.ledger.transact((sql, messages) =>
      decideConfirmation({ sql, messages, ids }, id, decision),
    );
    if (!decided) throw alreadyDecided(await this.find(id));
    return this.shown(decided);
  }

  private shown(confirmation: Confirmation): object {
    const hide = this.platform.mask.within();
    const { args, result } = confirmation;
    return confirmationView({ ...confirmation, args: hide(args), result: result && hide(result) });
  }

  private async find(id: string): Promise<Confirmation> {
    const confirmation = await findConfirmation(this.ledger.db, id);
    if (!confirmation) throw notFound(`confirmation "${id}"`);
    return confirmation;
  }
}

/** One that is still pending and could not be decided has just run out of time. */
function alreadyDecided({ state }: Confirmation): Problem {
  const outcome = state === 'pending' ? 'expired' : state;
  return new Problem(409, 'ALREADY_DECIDED', `The confirmation is already ${outcome}.`, { outcome });
}
