import { Injectable } from '@nestjs/common';
import type { Grant } from '#flows';
import type { EffectState, Verdict } from '#idempotency';
import type { JsonText } from '#json';
import {
  beginFirstWrites,
  Ledger,
  settleWrites,
  type NewEffect,
  type Refusal,
  type Settlement,
  type StoredMemo,
} from '#ledger';
import { Platform } from '#platform';
import { Batcher, untilAvailable } from '#support';
import { judgeEntries } from './judge.js';

export interface Entry extends NewEffect {
  grant: Grant;
  /** Unset where no run stands behind the write, so that there is nothing to fence. */
  host?: string;
  /** Saved with the intent. */
  memos: readonly StoredMemo[];
  rehearsal?: true;
  /** Set by the journal: when its lease began at the earliest, by this process's clock. */
  judgedAt: number;
  /** Set by the journal: an earlier sending may have been applied. */
  wasUnknown?: true;
}

export type Ruling = Verdict | { kind: 'over-quota'; refusal: Refusal };

const SEND: Ruling = { kind: 'send' };

/** The effect journal, in group commits. While the ledger is away, writes wait here and nothing is sent. */
@Injectable()
export class Journal {
  private readonly firstWrites = new Batcher<Entry, boolean>((entries) => this.beginFirst(entries));
  private readonly others = new Batcher<Entry, Ruling>(
    (entries) => this.ledger.db.transaction((sql) => judgeEntries(sql, entries)),
    {
      maxItems: 200,
    },
  );
  private readonly settlements = new Batcher<Settlement>((settlements) => settleWrites(this.ledger.db, settlements));

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  get available(): boolean {
    return this.ledger.db.available;
  }

  async begin(entry: Entry): Promise<Ruling> {
    // A failure here may have committed; the full check then finds this very intent and carries on.
    if (mayBeFirst(entry) && (await this.firstWrites.add(entry).catch(() => false))) return SEND;
    return untilAvailable('journal a write', () => this.others.add(entry), this.platform.closing);
  }

  settle({ scope, key, sender }: Entry, state: EffectState, result?: JsonText): Promise<void> {
    const settlement = { scope, key, sender, state, result };
    return untilAvailable('record a result', () => this.settlements.add(settlement), this.platform.closing);
  }

  private async beginFirst(entries: Entry[]): Promise<boolean[]> {
    const nowMs = performance.now();
    for (const entry of entries) entry.judgedAt = nowMs;
    const onePerKey = new Map(entries.toReversed().map((entry) => [entry.ownership.key, entry]));
    const won = await beginFirstWrites(this.ledger.db, [...onePerKey.values()]);
    return entries.map(({ sender }) => won.has(sender));
  }
}

function mayBeFirst({ grant, scope, memos, charges, rehearsal, issued }: Entry): boolean {
  return (
    !grant.parked && scope === grant.id && memos.length === 0 && !charges && !rehearsal && (issued?.length ?? 0) <= 1
  );
}
