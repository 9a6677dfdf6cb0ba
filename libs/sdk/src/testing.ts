export { runExecutor } from './testing/run.js';
export { toolFailure, type ToolFailure } from './testing/failure.js';
export type * from './testing/types.js';
