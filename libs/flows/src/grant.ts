import { createHmac, createSecretKey, timingSafeEqual, type KeyObject } from 'node:crypto';
import type { BudgetTerms } from '#budgets';
import { timeOfId } from '#events';
import type { Ownership } from '#idempotency';
import { keyOfRun, ownershipOf, termsOf, type Flow } from './flow.js';

/** What one dispatch of one run may do. The tool-proxy trusts nothing else. */
export interface Grant extends BudgetTerms {
  agent: string;
  run: number;
  runKey: string;
  epoch: number;
  parked?: true;
  ownership: Ownership;
}

export function grantFor(flow: Flow, index: number): Grant {
  const run = flow.runs[index]!;
  const { id, generation, limits, inherited } = termsOf(flow);
  const { agent, epoch } = run;
  const ownership = ownershipOf(flow);
  return {
    id,
    generation,
    limits,
    inherited,
    agent,
    run: index,
    runKey: keyOfRun(run),
    epoch,
    parked: flow.parked,
    ownership,
  };
}

/** A grant for a caller that is no run of any flow. `id` is a new event id. */
export function outsideGrant(id: string, agent: string): Grant {
  return {
    id,
    agent,
    run: 0,
    runKey: agent,
    epoch: 1,
    ownership: { key: id, id, eventId: id, windowFrom: timeOfId(id), windowMs: 0 },
  };
}

const SIGNATURE_LENGTH = 43;

export class Signer {
  private readonly key: KeyObject;

  constructor(secret: string) {
    this.key = createSecretKey(secret, 'utf8');
  }

  /** `purpose` keeps a signature made for one use from serving another. */
  sign(purpose: string, text: string): string {
    return createHmac('sha256', this.key).update(`${purpose}\n${text}`).digest('base64url');
  }

  verify(purpose: string, text: string, signature: string): boolean {
    const expected = Buffer.from(this.sign(purpose, text));
    const given = Buffer.from(signature);
    return given.length === expected.length && timingSafeEqual(given, expected);
  }

  seal(grant: Grant): string {
    const text = JSON.stringify(grant);
    return this.sign('grant', text) + text;
  }

  open(sealed: string): Grant | undefined {
    const text = sealed.slice(SIGNATURE_LENGTH);
    return this.verify('grant', text, sealed.slice(0, SIGNATURE_LENGTH)) ? (JSON.parse(text) as Grant) : undefined;
  }
}
