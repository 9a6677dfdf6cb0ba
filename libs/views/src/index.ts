// What the CLI and the console both show. It is bundled for the browser, so it imports nothing.
export * from './format.js';
export type * from './types.js';
