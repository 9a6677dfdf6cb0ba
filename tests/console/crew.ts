const executors = `
const done = { success: true };
const member = (name, profile, rest) => ({ name, concurrency: 4, profile: { role: 'documents', capabilities: ['archive'], ...profile }, handle: () => done, ...rest });

/** Holds its resources for as long as the service keeps its call waiting. */
async function work({ payload }, ctx) {
  if (payload.next) await ctx.emit(payload.next);
  if (payload.record) await ctx.memory.record(payload.record);
  if (payload.resources) await ctx.claim(payload.resources, () => ctx.callTool('work', {}));
  return done;
}

export default [
  member('archivist', { ownedResources: ['docs'] }),
  member('clumsy', { capabilities: ['shred'] }, { handle: ({ payload }) => ({ success: false, error: payload.excuse }) }),
  member('picky', {}, { bid: ({ payload }) => ({ accept: false, reason: payload.excuse }) }),
  ...['indexer', 'cleaner'].map((name) => ({ name, handle: work })),
];`;

const route = (eventType: string, target: object) => ({
  routeId: eventType,
  matchWhen: { eventType },
  targets: [target],
  retry: { maxAttempts: 1 },
});

/** Agents that bid, claim and remember. Their one tool is at SERVICE_URL. */
export const crew = {
  'reach.config.json': { partitions: 2, team: { bidMs: 30_000 }, resources: { disk: { capacity: 10 } } },
  'routes.json': {
    routes: [
      route('ARCHIVE', { capability: 'archive', resources: ['docs/${payload.file}'] }),
      route('SHRED', { capability: 'shred' }),
      route('TRANSLATE', { capability: 'translate' }),
      route('INDEX', { agent: 'indexer' }),
      route('CLEAN', { agent: 'cleaner' }),
    ],
  },
  'tools.json': { tools: [{ toolId: 'work', type: 'http', endpoint: '${env.SERVICE_URL}/work' }] },
  'executors/agents.js': executors,
};
