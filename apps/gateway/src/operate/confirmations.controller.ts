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
import { ApiKeys, isAllowed, reachesOrigin, type Principal } from '../http/api-keys.js';
import { Endpoint, Input, type Operation } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { DEFAULT_PAGE, Paged, pageOf, type Page } from '../http/page.js';
import { notFound, Problem } from '../http/problem.js';
import { listOf, object, ref, TEXT, WHOLE } from '../http/schemas.js';
import { keyAllows } from '../mcp/access.js';

class ConfirmationFilter {
  /** Default pending. */
  @IsOptional() @IsIn([...CONFIRMATION_STATES, 'any']) status?: ConfirmationState | 'any';
  @IsOptional() @Text(1024) correlationId?: string;
}
class ConfirmationQuery extends Paged(ConfirmationFilter) {}

class DecisionBody {
  @IsOptional() @Text(1000) reason?: string;
}

/** Read at a time while a limited key's page is not full. */
const SCAN_SIZE = 200;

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
    narrowedBy: 'sources',
    query: ConfirmationQuery,
    responses: [[200, 'A page.', listOf(ref('Confirmation'))]],
  })
  async list(
    @Caller() caller: Principal,
    @Input() { status = 'pending', correlationId, cursor, limit = DEFAULT_PAGE }: ConfirmationQuery,
  ): Promise<Page<object>> {
    const state = status === 'any' ? undefined : status;
    const found: Confirmation[] = [];
    for (let afterId = cursor, size = limit + 1; found.length <= limit; size = SCAN_SIZE) {
      const some = await listConfirmations(this.ledger.db, { state, correlationId, afterId, limit: size });
      found.push(...some.filter((confirmation) => maySee(caller, confirmation)));
      if (some.length < size) break;
      afterId = some.at(-1)!.id;
    }
    return pageOf(
      found.slice(0, limit + 1),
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
    narrowedBy: 'sources',
    token: true,
    responses: ONE,
  })
  async get(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.shown(await this.find(caller, id, maySee));
  }

  @Endpoint(decision('approve', 'Approve the call, with exactly its arguments'))
  approve(@Caller() caller: Principal, @Param('id') id: string, @Input() { reason }: DecisionBody): Promise<object> {
    return this.decide(caller, id, 'approved', reason);
  }

  @Endpoint(decision('reject', 'Reject the call'))
  reject(@Caller() caller: Principal, @Param('id') id: string, @Input() { reason }: DecisionBody): Promise<object> {
    return this.decide(caller, id, 'rejected', reason);
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/confirmations/:id/token',
    summary: 'A bearer token that can see and decide this one confirmation',
    scopes: ['confirm'],
    responses: [[200, 'For an end user.', object({ token: TEXT, expiresAt: WHOLE }, ['token', 'expiresAt'])]],
  })
  async token(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    const confirmation = await this.find(caller, id);
    if (confirmation.state !== 'pending') throw alreadyDecided(confirmation);
    await audit(this.ledger.db, { actor: caller.name, action: 'confirmation.token', target: id });
    return this.keys.confirmationToken(confirmation, caller);
  }

  private async decide(
    caller: Principal,
    id: string,
    state: 'approved' | 'rejected',
    reason?: string,
  ): Promise<object> {
    await this.find(caller, id);
    const { ids } = this.ledger.keys;
    const decided = await this.ledger.transact((sql, messages) =>
      decideConfirmation({ sql, messages, ids }, id, { state, by: caller.name, reason }),
    );
    if (!decided) throw alreadyDecided(await this.find(caller, id));
    return this.shown(decided);
  }

  private shown(confirmation: Confirmation): object {
    const hide = this.platform.mask.within();
    const { args, result } = confirmation;
    return confirmationView({ ...confirmation, args: hide(args), result: result && hide(result) });
  }

  private async find(caller: Principal, id: string, may = mayDecide): Promise<Confirmation> {
    const confirmation = await findConfirmation(this.ledger.db, id);
    if (!confirmation || !reachesOrigin(caller, confirmation.subject.origin)) throw notFound(`confirmation "${id}"`);
    if (!may(caller, confirmation))
      throw new Problem(403, 'FORBIDDEN', "This key's agents or tools do not include those of this call.");
    return confirmation;
  }
}

function mayDecide(caller: Principal, { agent, toolId }: Confirmation): boolean {
  return isAllowed(caller, 'agents', agent) && keyAllows(caller, toolId);
}

/** Of the limits, only `sources` narrows `read`. */
function maySee(caller: Principal, confirmation: Confirmation): boolean {
  if (!reachesOrigin(caller, confirmation.subject.origin)) return false;
  return caller.scopes.includes('read') || mayDecide(caller, confirmation);
}

/** One that is still pending and could not be decided has just run out of time. */
function alreadyDecided({ state }: Confirmation): Problem {
  const outcome = state === 'pending' ? 'expired' : state;
  return new Problem(409, 'ALREADY_DECIDED', `The confirmation is already ${outcome}.`, { outcome });
}
