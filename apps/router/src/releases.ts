import { Injectable } from '@nestjs/common';
import { MARK } from '#flows';
import { Ledger, markedFlows, markedNames } from '#ledger';
import { Platform } from '#platform';
import { sleep } from '#support';
import { Gates } from './gates.js';
import { Transitions } from './parked/transitions.js';

const STEP_MS = 100;
const LARGEST_STEP = 500;

/** Lets held work go once its gate opens: one run, then twice as many at each step, so what just came back is not flooded. */
@Injectable()
export class Releases {
  private readonly releasing = new Set<string>();

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly gates: Gates,
    private readonly transitions: Transitions,
  ) {
    gates.afterRefresh(async (marked) => {
      if (!marked.has(MARK.gate)) return;
      for (const gate of await markedNames(ledger.db, MARK.gate)) {
        if (this.releasing.has(gate)) continue;
        this.releasing.add(gate);
        platform.inBackground(
          'release held work',
          this.release(gate).finally(() => this.releasing.delete(gate)),
        );
      }
    });
  }

  private async release(gate: string): Promise<void> {
    const { closing } = this.platform;
    for (
      let count = 1;
      !closing.aborted && (await this.gates.isOpen(gate));
      count = Math.min(2 * count, LARGEST_STEP)
    ) {
      const ids = await markedFlows(this.ledger.db, MARK.gate + gate, count);
      if (ids.length === 0) return;
      await this.transitions.run(() => ids.map((id) => ({ id, input: { kind: 'open', gate } })));
      await sleep(STEP_MS, closing);
    }
  }
}
