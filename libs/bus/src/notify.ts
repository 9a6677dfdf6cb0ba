import type { ListenOptions } from './port.js';
import { warnRarely } from './warn.js';

/** Listening is best effort, so a throw costs these messages and no others. */
export function notify(listener: ListenOptions, topic: string, messages: string[]): void {
  try {
    if (messages.length > 0) listener.onMessages(topic, messages);
  } catch (error) {
    warnRarely('A listener threw', error, { topic });
  }
}
