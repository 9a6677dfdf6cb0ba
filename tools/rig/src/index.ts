export * from './api.js';
export * from './downstream.js';
export * from './install.js';
export * from './process.js';
export * from './project.js';
export * from './until.js';
