export { compileMatch, explainMismatch } from './conditions.js';
export { matchProblems, type MatchProblem } from './problems.js';
export { explainRoutes } from './explain.js';
export { mayOverlap } from './overlap.js';
export { inTrialOrder, RouteIndex } from './route-index.js';
export { shadowedRoutes, shadows } from './shadows.js';
export type { FieldTest, MatchWhen, Operators, Routable } from './types.js';
export { compileCautiousMatch } from './cautious.js';
