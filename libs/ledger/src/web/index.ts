export * from './candidates.js';
export * from './documents.js';
export * from './pages.js';
export * from './reports.js';
export * from './reviews.js';
export * from './sources.js';
export * from './tasks.js';
