export * from './arbitrate.js';
export * from './chain.js';
export * from './claim.js';
export * from './entry.js';
export { InvalidInput, readOrRefuse } from './input.js';
export * from './needs.js';
export * from './outlook.js';
export * from './read-memory.js';
