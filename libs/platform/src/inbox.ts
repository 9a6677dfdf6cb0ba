import { randomBytes } from 'node:crypto';
import type { Bus, Subscription } from '#bus';
import { decodeMail, TOPICS, type Signal } from '#flows';
import { log } from '#support';

/** This process's ear on the bus: messages for its addresses, and signals for everyone. Delivery is best effort. */
export class Inbox {
  private readonly name = randomBytes(6).toString('hex');
  private readonly receivers = new Map<string, (head: never, body: string) => void>();
  private readonly listeners: ((signal: Signal) => void)[] = [];
  private opened = 0;
  readonly subscription: Subscription;

  /** A process that opens no address need not read, and drop, the messages of those who share its partition. */
  constructor(bus: Bus, hasAddresses: boolean) {
    this.subscription = bus.listen({
      topics: [...(hasAddresses ? [{ topic: TOPICS.inbox, key: this.name }] : []), { topic: TOPICS.signals }],
      onMessages: (topic, messages) => {
        for (const message of messages) {
          try {
            if (topic === TOPICS.signals.name) this.signal(JSON.parse(message) as Signal);
            else if (message.startsWith(this.name)) this.receive(message);
          } catch (error) {
            log.error({ err: error, topic }, 'Could not handle a message');
          }
        }
      },
    });
  }

  /** Returns a new address. */
  open<Head>(receive: (head: Head, body: string) => void): string {
    const address = `${this.name}.${++this.opened}`;
    this.receivers.set(address, receive);
    return address;
  }

  close(address: string): void {
    this.receivers.delete(address);
  }

  onSignal(listener: (signal: Signal) => void): void {
    this.listeners.push(listener);
  }

  onChange(what: string, listener: () => void): void {
    this.onSignal((signal) => signal.kind === 'changed' && signal.what === what && listener());
  }

  private signal(signal: Signal): void {
    for (const listener of this.listeners) listener(signal);
  }

  private receive(message: string): void {
    const { address, head, body } = decodeMail<never>(message);
    this.receivers.get(address)?.(head, body);
  }
}
