export * from './budget.js';
export * from './clock.js';
export * from './retry.js';
export * from './stops.js';
