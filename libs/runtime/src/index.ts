export * from './current.js';
export * from './executors.js';
export type * from './protocol.js';
export * from './runtime.js';
export * from './wire.js';
