export * from './bundles.js';
export * from './chains.js';
export * from './claims.js';
export * from './contenders.js';
export { failuresOf, listEntries, recordEntries, type NewEntry } from './entries.js';
