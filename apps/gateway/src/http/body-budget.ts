import type { EventEmitter } from 'node:events';
import { Transform, type Readable } from 'node:stream';
import type { Bus } from '#bus';
import { Problem } from './problem.js';

const MAX_BYTES_IN_FLIGHT = 64 * 2 ** 20;
/** A smaller body is never refused. */
export const LARGE_BYTES = 64 * 1024;

const overloaded = (): Problem => new Problem(429, 'OVERLOADED', 'Too many large requests are under way.');

/** Bounds the large bodies being read or stored at once. Each counts until its response closes. */
export class BodyBudget {
  private bytes = 0;

  /** Parsing large bodies that the bus then refuses would leave no time to write what it holds, and it would never recover. */
  constructor(private readonly bus: Pick<Bus, 'behind'>) {}

  reserve(bytes: number, response: EventEmitter): void {
    if (this.isSpent(0)) throw overloaded();
    this.bytes += bytes;
    response.once('close', () => (this.bytes -= bytes));
  }

  /** Passes the body on, and fails once it is large and the others have used the budget up. */
  meter(body: Readable, response: EventEmitter): Readable {
    let held = 0;
    const metered = new Transform({
      transform: (chunk: Buffer, _encoding, next): void => {
        if (held + chunk.length >= LARGE_BYTES && this.isSpent(held)) return next(overloaded());
        held += chunk.length;
        this.bytes += chunk.length;
        next(null, chunk);
      },
    });
    response.once('close', () => {
      this.bytes -= held;
      metered.destroy();
      body.unpipe(metered).resume();
    });
    // Not `pipeline`, which would close the connection before the refusal is sent. The reader may be gone by an error.
    body.on('error', (error) => metered.destroy(error));
    return body.pipe(metered.on('error', () => undefined));
  }

  private isSpent(ownBytes: number): boolean {
    return this.bytes - ownBytes > MAX_BYTES_IN_FLIGHT || this.bus.behind;
  }
}
