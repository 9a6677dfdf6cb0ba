import { encodeAccepted, keyOfRun, ownershipOf, type Accepted } from '#flows';
import { childKey, ordinalOf, Places } from '#idempotency';
import { digest } from '#json';
import type { Answer, Ask } from '#runtime';
import type { Asks } from './asks.js';
import { lineageBelow, readChild } from './child.js';

const PREFIX = 'emit.';

/** Emits events under identities that every execution of the run derives alike, so a parent that runs twice has one child. */
export class Emits {
  private places: Places | undefined;

  constructor(private readonly asks: Asks) {}

  async emit({ event: text, scope = '' }: Extract<Ask, { op: 'emit' }>): Promise<Answer> {
    const { asks } = this;
    const { execution, memory, spans } = asks;
    const child = readChild(execution, text);
    if ('code' in child) return { error: child };
    const { event, payload } = child;

    const places = (this.places ??= new Places(memory.keysUnder(PREFIX)));
    const [name, content] = [PREFIX + digest(scope, event.eventType), digest(text)];
    const key = places.takeEqual(name, content) ?? places.takeNext(name, content);
    const { flow } = execution.task;
    const ownership = ownershipOf(flow);
    const parentKey = flow.lineage?.spawn ? flow.id : ownership.key;
    const derived = childKey(parentKey, keyOfRun(execution.run), event.eventType, `${scope}.${ordinalOf(key)}`);
    const inheritsWindow = event.bizKey === undefined && event.eventId === '';
    if (inheritsWindow) event.bizKey = derived;
    event.eventId ||= derived;
    const answer = { value: JSON.stringify({ eventId: event.eventId }) };
    if (memory.replay(`sent.${key}`)) return answer;

    const lineage = lineageBelow(execution, 'emitDepth');
    if ('code' in lineage) return asks.halt(lineage);
    const span = spans.open('emit', event.eventType);
    // What the event was made from is saved first, so that a later execution makes the same one. An executor that has
    // read nothing does not need the ledger.
    const restsOnReads = asks.calls.any;
    memory.note({ key, kind: 'step', value: 'null' });
    const [error] = await Promise.all([asks.counts.takeEmit(), restsOnReads && memory.save()]);
    if (error) asks.halt(error);

    const { platform } = execution.host;
    const accepted: Accepted = { id: platform.ids.next(), event, lineage };
    if (inheritsWindow)
      Object.assign(accepted, { windowFrom: ownership.windowFrom, windowMs: ownership.windowMs || undefined });
    await asks.offTheClock(platform.send(encodeAccepted(accepted, payload)));
    memory.note({ key: `sent.${key}`, kind: 'step', value: 'null' });
    spans.close(span, 'succeeded', { eventId: event.eventId });
    return answer;
  }
}
