export * from './error.js';
export * from './host.js';
export type { Timing, Trip, Validators } from './net/fetcher.js';
export { MAX_SHOWN_LENGTH, modelPrompt } from './read/ask-model.js';
export { read } from './read/read.js';
export { checkSelector } from './read/select.js';
export * from './read/types.js';
export * from './url.js';
export * from './web.js';
