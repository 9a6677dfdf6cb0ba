export * from './exact.js';
export * from './canonical.js';
export * from './shape.js';
export * from './ndjson.js';
