import type { OutboxTrigger } from '#config';
import { sleep, UnavailableError } from '#support';
import { MAX_KEPT_BYTES, rowSignal } from '#triggers';
import { ConnectedTrigger } from './connected-trigger.js';
import { OutboxTable, type Waiting } from './outbox-table.js';

const DEFAULT_POLL_MS = 100;
const BATCH_ROWS = 1000;
const BATCH_BYTES = 8 * 2 ** 20;
const RECHECK_OVERSIZED_MS = 60_000;

/** Moves rows into the log. It keeps no position, so a row that commits late is simply found by the next look. */
export class Outbox extends ConnectedTrigger<OutboxTrigger, string> {
  protected login(): string {
    return this.around.variables.require(this.config.dsnEnv);
  }

  protected async session(dsn: string, goesOn: () => boolean): Promise<void> {
    const table = new OutboxTable(dsn, this.config.table);
    // Rows that no dead letter could hold whole, and when each was found. They stay in the table.
    const oversized = new Map<string, number>();
    try {
      await table.connect();
      while (goesOn()) {
        const waiting = await table.oldest(BATCH_ROWS, [...oversized.keys()]);
        for (const [id, atMs] of oversized) if (Date.now() - atMs > RECHECK_OVERSIZED_MS) oversized.delete(id);
        for (const { id, bytes } of waiting) if (bytes > MAX_KEPT_BYTES) oversized.set(id, Date.now());
        const relayed = await this.relay(table, batchOf(waiting));
        const [stuck] = oversized.keys();
        if (stuck === undefined) this.working();
        else this.failed(`Row ${stuck} is over ${MAX_KEPT_BYTES} bytes and stays in the table; other rows go on.`);
        if (relayed === 0) await sleep(this.config.pollMs ?? DEFAULT_POLL_MS, this.stopping);
      }
    } finally {
      await table.close();
    }
  }

  private async relay(table: OutboxTable, batch: Waiting[]): Promise<number> {
    if (batch.length === 0) return 0;
    const { intake, platform } = this.around;
    if (!platform.bus.available) throw new UnavailableError('BUS_UNAVAILABLE', 'The event log is away.');
    return table.remove(batch, (rows) => {
      const signals = rows.map(({ row, transaction }) => rowSignal(this.config.table, row, transaction));
      return Promise.all(new Set(signals.map((signal) => intake.offer(this.map(signal)))));
    });
  }
}

function batchOf(waiting: Waiting[]): Waiting[] {
  let total = 0;
  return waiting.filter(({ bytes }) => bytes <= MAX_KEPT_BYTES && (total += bytes) <= BATCH_BYTES);
}
