export * from './error.js';
export * from './event.js';
export * from './id.js';
export * from './read.js';
export * from './record.js';
export * from './schema.js';
