export * from './claims.js';
export * from './journal.js';
export * from './occurrences.js';
export * from './places.js';
