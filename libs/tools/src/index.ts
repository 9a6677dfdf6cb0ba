export * from './port.js';
export { openToolRegistry } from './registry.js';
