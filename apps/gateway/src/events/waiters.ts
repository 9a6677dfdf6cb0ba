import { setMaxListeners } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { EventRecord } from '#events';
import { decodeSnapshot, syncTargetsEnded, type Snapshot } from '#flows';
import { Platform } from '#platform';
import { deferred, poll, within } from '#support';
import { shownToSender } from '../control/disclosure.js';
import type { Principal } from '../http/principal.js';
import type { Taken } from './intake.js';
import { Records } from './records.js';

/** A router's notice can be lost, so a waiter also looks for itself this often. */
const LOOK_EVERY_MS = 2000;
const MAX_HOPS = 4;

/** Serves `?wait`: holds a request until the router says that its event's sync targets have ended. */
@Injectable()
export class Waiters {
  readonly address: string;
  private readonly waiting = new Map<string, (snapshot: Snapshot | undefined) => void>();
  private readonly dismissed = new AbortController();

  constructor(
    platform: Platform,
    private readonly records: Records,
  ) {
    setMaxListeners(0, this.dismissed.signal);
    this.address = platform.inbox.open((_head, body) => {
      const snapshot = decodeSnapshot(body);
      this.waiting.get(snapshot.flow.id)?.(snapshot);
    });
  }

  /** Undefined if the time ran out. A duplicate gets the original's runs. */
  async recordOnceSettled(taken: Taken, waitMs: number, caller: Principal): Promise<EventRecord | undefined> {
    const endsAt = performance.now() + waitMs;
    const own = await this.ownSettled(taken, endsAt);
    let original = own;
    for (let hop = 0; original?.flow.duplicateOf !== undefined && hop < MAX_HOPS; hop++) {
      const { duplicateOf } = original.flow;
      original = await poll(endsAt - performance.now(), () => this.settled(duplicateOf), this.dismissed.signal);
    }
    return own && original && shownToSender(caller, own, original, (snapshot) => this.records.shown(snapshot));
  }

  /** Their events are stored, so they are answered as accepted. */
  dismissAll(): void {
    this.dismissed.abort();
    for (const tell of this.waiting.values()) tell(undefined);
  }

  private async ownSettled({ id, stored }: Taken, endsAt: number): Promise<Snapshot | undefined> {
    const told = deferred<Snapshot | undefined>();
    this.waiting.set(id, told.resolve);
    try {
      await stored;
      while (performance.now() < endsAt && !this.dismissed.signal.aborted) {
        const snapshot = await within(Math.min(LOOK_EVERY_MS, endsAt - performance.now()), told.promise);
        const found = snapshot ?? (await within(Math.max(1, endsAt - performance.now()), this.settled(id)));
        if (found) return found;
      }
      return undefined;
    } finally {
      this.waiting.delete(id);
    }
  }

  private async settled(eventId: string): Promise<Snapshot | undefined> {
    const found = await this.records.find(eventId).catch(() => undefined);
    return found && 'flow' in found && syncTargetsEnded(found.flow) ? found : undefined;
  }
}
