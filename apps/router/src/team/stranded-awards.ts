import { Injectable } from '@nestjs/common';
import { MARK, toLedger } from '#flows';
import { flowsAwardedTo, Ledger, openAwards } from '#ledger';
import { Platform } from '#platform';
import { Gates } from '../gates.js';

/** A draining host has this long to take leases on what it has started. */
const ABSENT_FOR_MS = 2000;

/** A lease finds the runs that a dead host had started. This finds the awards that were still queued for it. */
@Injectable()
export class StrandedAwards {
  private absentSince = new Map<string, number>();

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly gates: Gates,
  ) {
    gates.afterRefresh((marked) => (marked.has(MARK.award) ? this.recover() : this.absentSince.clear()));
  }

  private async recover(): Promise<void> {
    const { db } = this.ledger;
    const nowMs = performance.now();
    const absent = (await openAwards(db)).filter(({ agent }) => this.gates.isAbsent(agent));
    this.absentSince = new Map(absent.map(({ agent }) => [agent, this.absentSince.get(agent) ?? nowMs]));
    for (const [agent, since] of this.absentSince) {
      if (nowMs - since < ABSENT_FOR_MS) continue;
      this.absentSince.delete(agent);
      for (const id of await flowsAwardedTo(db, agent))
        this.platform.hint(toLedger({ id, input: { kind: 'absent', agent } }));
    }
  }
}
