export * from './function-names.js';
export * from './protocol.js';
