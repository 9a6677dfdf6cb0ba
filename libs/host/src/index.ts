export { DEFAULT_CONCURRENCY, type Agent, type HostedAgent } from './agent.js';
export * from './host.js';
export * from './inline.js';
export type * from './runner.js';
export * from './threads/pool.js';
