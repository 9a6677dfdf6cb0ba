import { Injectable } from '@nestjs/common';
import { readEvent, timeOfId } from '#events';
import { encodeAccepted, type Accepted } from '#flows';
import { Ledger } from '#ledger';
import { HOT, LIVE_TTL_MS, Platform } from '#platform';

export interface Taken {
  id: string;
  eventId: string;
  /** Resolves once the event is in the durable log. Events taken together may share it. */
  stored: Promise<unknown>;
}

export interface TakeOptions extends Pick<Accepted, 'notify' | 'windowMs' | 'error'> {
  /** For an event that has none of its own. */
  bizKey?: string;
}

/** The one way by which an event enters the log. */
@Injectable()
export class Intake {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  /** Throws an InvalidEventError. */
  take(value: unknown, { bizKey, notify, windowMs, error }: TakeOptions): Taken {
    const { bus, hot, settings } = this.platform;
    const id = this.ledger.keys.ids.next();
    const { event, payload } = readEvent(value, { eventId: id, occurredAt: timeOfId(id) }, settings.limits);
    event.bizKey ??= bizKey;
    const { topic, message, key } = encodeAccepted({ id, event, notify, windowMs, error }, payload);
    const offered = bus.offer(topic, message, key);
    const { eventId } = event;
    if (eventId === id) return { id, eventId, stored: offered };
    // A sender's own id carries no check, so it is noted until a router has seen the event.
    return {
      id,
      eventId,
      stored: offered.then(() => hot.setIfAbsent({ key: HOT.alias(eventId), value: id, ttlMs: LIVE_TTL_MS })),
    };
  }
}
