export * from './auction.js';
export * from './directory.js';
export * from './fit.js';
export * from './messages.js';
export * from './signature.js';
export * from './simulate.js';
export * from './standing.js';
export type * from './types.js';
