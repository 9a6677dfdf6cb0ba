import { progress } from '../runs/report.js';
import type { Stage } from '../stage/stage.js';
import { inflict } from './inflict.js';
import { nameOf, type Fault, type PlannedFault, type Target } from './schedule.js';

/** Carries out a schedule. Faults overlap freely, except that each target has one at a time. */
export class Nemesis {
  readonly faults: Fault[] = [];
  private readonly busy = new Set<Target>();
  private failure: unknown;

  constructor(
    private readonly stage: Stage,
    private planned: PlannedFault[],
  ) {}

  get isOver(): boolean {
    return this.planned.length === 0 && this.busy.size === 0;
  }

  /** Begins what is due once this share of the events has been sent. Throws if an earlier fault could not be mended. */
  reach(share: number): void {
    if (this.failure) throw this.failure;
    this.planned = this.planned.filter((fault) => {
      if (fault.after > share || this.busy.has(fault.target)) return true;
      this.busy.add(fault.target);
      void this.carryOut(fault).catch((error: unknown) => (this.failure ??= error));
      return false;
    });
  }

  private async carryOut(planned: PlannedFault): Promise<void> {
    const { action, target, after, holdMs } = planned;
    const fault: Fault = { action, target, from: 0 };
    await inflict(this.stage, planned, (victim) => {
      const count = this.faults.push(Object.assign(fault, { victim, from: Date.now() }));
      progress(`${Math.round(100 * after)}%, fault ${count}: ${nameOf(fault)} ${holdMs} ms ${victim ?? ''}`);
    });
    fault.to = Date.now();
    this.busy.delete(target);
  }
}
