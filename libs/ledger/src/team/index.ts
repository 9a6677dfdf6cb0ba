export * from './directory.js';
export * from './negotiations.js';
export * from './offers.js';
export * from './standings.js';
