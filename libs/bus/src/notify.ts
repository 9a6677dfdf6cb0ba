import type { ListenOptions } from './port.js';
import { warnRarely } from './warn.js';

/** Listening is best effort, so a throw costs these messages and no others. */
export function notify(listener: ListenOptions, topic: string, messages: string[], offset: number): void {
  try {
    if (messages.length > 0) listener.onMessages(topic, messages, offset);
  } catch (error) {
    warnRarely('A listener threw', error, { topic });
  }
}
