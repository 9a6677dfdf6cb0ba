export * from './agents.js';
export * from './client.js';
export * from './launch.js';
