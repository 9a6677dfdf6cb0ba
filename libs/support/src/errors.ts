import { log } from './log.js';
import { sleep } from './time.js';

/** A server did not confirm an operation, which may or may not have taken effect. Trying again is right. */
export class UnavailableError extends Error {
  override readonly name = 'UnavailableError';

  constructor(
    readonly code: 'BUS_UNAVAILABLE' | 'LEDGER_UNAVAILABLE' | 'OVERLOADED',
    message: string,
    cause?: unknown,
  ) {
    super(message, { cause });
  }
}

/** A mistake in how the program was set up. It is shown without a stack, and trying again will not help. */
export class SetupError extends Error {
  override readonly name: string = 'SetupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}

/** The ledger refuses everything alike: a missing grant or table, or a newer schema. An operator must mend it. */
function isMisconfigured(error: unknown): error is Error {
  const { name, code } = (error ?? {}) as { name?: string; code?: string };
  return error instanceof SetupError || (name === 'SqlError' && !/^(2[123]|54)/.test(code!));
}

/** Repeats `work` for as long as a server is away or misconfigured. A fault of the work itself, or an abort, is thrown. */
export async function untilAvailable<T>(what: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UnavailableError || isMisconfigured(error)) || signal?.aborted) throw error;
      if (failures % 30 === 0) log.warn({ cause: error.message }, `Waiting to ${what}`);
      await sleep(Math.min(1000, 25 * 2 ** failures) * (0.5 + Math.random() / 2), signal);
    }
  }
}
