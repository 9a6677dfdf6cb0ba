import { chargeRefused, chargesFor, iterationCharge, type Charge } from '#budgets';
import type { ToolReply } from '#calls';
import type { ReachError } from '#events';
import { keyOfRun, termsOf, type Outcome } from '#flows';
import { addCharges, takeCharges } from '#platform';
import type { Asks } from './asks.js';

/**
 * The loop budget's counts. They are shared through hot state, and also carried by the flow, which bounds the event
 * even if hot state is lost. The first execution of a lone run shares with nobody, so it counts here until it must.
 */
export class Counts {
  private toolCalls = 0;
  /** Calls that earlier executions made. One that was lost with its host never reported them. */
  private inherited = 0;
  private unshared = 0;
  private iterations = 0;
  private tokens = 0;
  private costMicroUsd = 0;
  private sharing = false;

  constructor(private readonly asks: Asks) {}

  get isShared(): boolean {
    const { task, mayHavePast } = this.asks.execution;
    return this.sharing || mayHavePast || task.flow.runs.length > 1 || task.flow.lineage?.budget !== undefined;
  }

  /** Counts a call before it is made. */
  async takeToolCall(toolId: string): Promise<ReachError | undefined> {
    const { budget, task } = this.asks.execution;
    const charges = chargesFor(budget, 'maxToolCalls', 1);
    const refusal =
      overCarried(charges, Math.max(task.flow.toolCalls ?? 0, this.inherited) + this.toolCalls++) ??
      (this.isShared ? await this.take(charges) : void this.unshared++);
    if (!refusal) return undefined;
    this.toolCalls--;
    return chargeRefused(refusal.charge, refusal.used, { stage: 'admit', toolId });
  }

  /** For a call answered with an earlier execution's result. A dead letter's replay has a fresh budget, and gets it free. */
  inheritToolCall(): void {
    if (!this.asks.execution.task.flow.generation) this.inherited++;
  }

  /** For a call that was put off, or answered from the journal. */
  returnToolCall(): void {
    this.toolCalls--;
    if (this.unshared > 0) this.unshared--;
    else void this.addToolCalls(-1);
  }

  async takeIteration(): Promise<ReachError | undefined> {
    const { task, run } = this.asks.execution;
    const charges = [iterationCharge(termsOf(task.flow), keyOfRun(run))];
    const refusal = overCarried(charges, (run.iterations ?? 0) + this.iterations++) ?? (await this.take(charges));
    if (!refusal) return undefined;
    this.iterations--;
    return chargeRefused(refusal.charge, refusal.used, { stage: 'iterate' });
  }

  async takeEmit(): Promise<ReachError | undefined> {
    const [refusal] = await Promise.all([
      this.take(chargesFor(this.asks.execution.budget, 'maxEmits', 1)),
      this.share(),
    ]);
    return refusal && chargeRefused(refusal.charge, refusal.used, { stage: 'emit' });
  }

  /** From here on, other executions draw on the same accounts. */
  async share(): Promise<void> {
    const { unshared } = this;
    this.sharing = true;
    this.unshared = 0;
    if (unshared > 0) await this.addToolCalls(unshared);
  }

  add({ model, usage }: ToolReply): void {
    if (model) this.iterations++;
    this.tokens += usage?.tokens ?? 0;
    this.costMicroUsd += usage?.costMicroUsd ?? 0;
  }

  account(outcome: Outcome): void {
    for (const name of ['toolCalls', 'iterations', 'tokens', 'costMicroUsd'] as const)
      if (this[name] > 0) outcome[name] = this[name];
  }

  private take(charges: Charge[]): ReturnType<typeof takeCharges> {
    return takeCharges(this.asks.execution.host.platform.hot, charges);
  }

  private addToolCalls(count: number): Promise<unknown> {
    const { host, budget } = this.asks.execution;
    return addCharges(host.platform.hot, chargesFor(budget, 'maxToolCalls', 1), count);
  }
}

function overCarried(charges: readonly Charge[], used: number): { charge: Charge; used: number } | undefined {
  const charge = charges.find(({ limit }) => used >= limit);
  return charge && { charge, used };
}
