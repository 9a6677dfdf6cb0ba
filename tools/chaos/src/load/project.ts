import { join } from 'node:path';
import { ROOT, type Files } from '#dev/rig';
import { MAX_TOOL_CALLS } from './job.js';

export const TOOL_TIMEOUT_MS = 8000;

/** A compiled file of the harness, for other processes to load. */
export const built = (path: string): string => join(ROOT, 'dist/tools/chaos/src', path);

/** Attempts enough to outlast any fault, so that a dead letter is always a finding. */
const route = (eventType: string, targets: object[], more?: object): object => ({
  routeId: eventType,
  matchWhen: { eventType },
  targets,
  retry: { maxAttempts: 60, backoffBaseMs: 500, strategy: 'fixed' },
  ...more,
});

const tool = (toolId: string, more?: object): object => ({
  toolId,
  type: 'http',
  method: 'POST',
  endpoint: `\${env.DOWNSTREAM_URL}/${toolId}`,
  headers: { 'x-replica': '${env.REPLICA_NAME}' },
  timeoutMs: TOOL_TIMEOUT_MS,
  breaker: { openMs: 2000 },
  ...more,
});

export const PROJECT: Files = {
  'reach.config.json': { partitions: 2 },
  'routes.json': {
    routes: [
      route('plain', [{ agent: 'plain' }]),
      route('bystander', [{ agent: 'follower' }]),
      ...['write', 'ordered'].map((kind) => route(kind, [{ agent: 'writer' }])),
      route('staged', [
        { agent: 'writer', order: 1, mode: 'sync' },
        { agent: 'follower', order: 2, mode: 'sync' },
        { agent: 'plain', order: 2, mode: 'async' },
      ]),
      ...['emit', 'steps', 'long', 'spawn', 'confirm'].map((kind) => route(kind, [{ agent: 'planner' }])),
      route('budget', [{ agent: 'planner' }], { budget: { maxToolCalls: MAX_TOOL_CALLS } }),
    ],
  },
  'tools.json': {
    tools: [tool('naive'), tool('header', { idempotency: 'header' }), tool('guarded', { confirm: true })],
  },
  'executors/agents.mjs': `export { default } from ${JSON.stringify(built('load/agents.js'))};\n`,
};
