export * from './batcher.js';
export * from './errors.js';
export * from './log.js';
export * from './time.js';
export * from './fifo.js';
export * from './loop.js';
