export * from './error.js';
export * from './event.js';
