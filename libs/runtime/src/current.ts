import { AsyncLocalStorage } from 'node:async_hooks';
import type { RunContext } from '#sdk';

export interface Current {
  ctx: RunContext;
}

// On the global object, because an executor's copy of the SDK may not be the host's.
const KEY = Symbol.for('agent-reach.current');
const shared = globalThis as { [KEY]?: AsyncLocalStorage<Current> };

/** The execution that the running code belongs to. */
export const current: AsyncLocalStorage<Current> = (shared[KEY] ??= new AsyncLocalStorage());
