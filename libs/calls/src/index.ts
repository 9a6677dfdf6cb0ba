export * from './arguments.js';
export * from './function-names.js';
export * from './protocol.js';
