export * from './counts.js';
export * from './exposition.js';
export * from './histogram.js';
export * from './stats.js';
