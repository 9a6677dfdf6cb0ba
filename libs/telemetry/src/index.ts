export * from './counts.js';
export * from './exposition.js';
export * from './histogram.js';
export * from './mask.js';
export type { MaskedStream } from './masked-stream.js';
export * from './open-tracer.js';
export * from './stats.js';
export * from './traceparent.js';
