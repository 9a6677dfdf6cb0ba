export type { Chain, Conflict, FailureReport, HeldClaim, MemoryEntry, Resources, Verdict } from '#commons';
export type { Priority, ReachError, ReachEvent } from '#events';
export { ReachClient, type ReachClientOptions } from './client.js';
export type * from './model.js';
export type * from './types.js';
export { verifyCard } from '#team';
