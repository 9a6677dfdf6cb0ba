import { Injectable } from '@nestjs/common';
import { readEvent, timeOfId } from '#events';
import { encodeAccepted, indexKey, type Accepted, type Outgoing } from '#flows';
import { Ledger } from '#ledger';
import { HOT, LIVE_TTL_MS, Platform } from '#platform';
import type { Mapped } from '#triggers';
import { requireAllowed, sessionSpaceFor, type Principal } from '../http/principal.js';

export interface Taken {
  id: string;
  eventId: string;
  /** Resolves once the event is in the durable log. Events taken together may share it. */
  stored: Promise<unknown>;
}

export interface TakeOptions extends Pick<Accepted, 'notify' | 'windowMs' | 'error' | 'trace'> {
  /** For an event that has none of its own. */
  bizKey?: string;
  /** Its key may be limited to some sources. */
  caller?: Principal;
}

/** The one way by which an event enters the log. */
@Injectable()
export class Intake {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  /** Throws an InvalidEventError, or a Problem for a source that is not the caller's. */
  take(value: unknown, { bizKey, caller, notify, windowMs, error, trace }: TakeOptions): Taken {
    const { hot, settings } = this.platform;
    const id = this.ledger.keys.ids.next();
    const { event, payload } = readEvent(value, { eventId: id, occurredAt: timeOfId(id) }, settings.limits);
    if (caller) requireAllowed(caller, 'sources', event.source);
    event.bizKey ??= bizKey;
    const sessionSpace = caller && sessionSpaceFor(caller);
    const offered = this.offer({ accepted: { id, event, notify, windowMs, error, trace, sessionSpace }, payload });
    const { eventId } = event;
    if (eventId === id) return { id, eventId, stored: offered };
    // A sender's own id carries no check, so it is noted until a router has seen the event.
    return {
      id,
      eventId,
      stored: offered.then(() => hot.setIfAbsent({ key: HOT.alias(indexKey(eventId)), value: id, ttlMs: LIVE_TTL_MS })),
    };
  }

  /** For a sender who is waiting: rejects within seconds while the log is away. */
  offer({ accepted, payload }: Mapped): Promise<void> {
    const { topic, message, key } = this.enter(accepted, payload);
    return this.platform.bus.offer(topic, message, key);
  }

  /** For a source that bounds what it has under way: waits for as long as it takes. */
  publish({ accepted, payload }: Mapped): Promise<void> {
    return this.platform.send(this.enter(accepted, payload));
  }

  private enter(accepted: Accepted, payload: string): Outgoing {
    const { counts, tracer } = this.platform;
    counts.received++;
    // A sender's header is never stored as it came.
    if (tracer) tracer.accept(accepted);
    else accepted.trace &&= undefined;
    return encodeAccepted(accepted, payload);
  }
}
