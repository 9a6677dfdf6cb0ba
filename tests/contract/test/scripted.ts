import { Downstream, Install } from '#dev/rig';

/** Runs the function whose source the event brings, so that each test shows its own executor. */
const executors = (agents) => `
  const handle = async (event, ctx) => {
    const output = await new Function('return ' + event.payload.script)()(ctx, event.payload);
    return typeof output?.success === 'boolean' ? { ...output, output: output.data } : { success: true, output };
  };
  export default ${JSON.stringify([{ name: 'scripted' }, { name: 'other' }, ...agents])}.map((agent) => ({ ...agent, handle }));`;

/** A tool at the path of its own name. */
export const http = (toolId, more = {}) => ({ toolId, type: 'http', endpoint: `\${env.FAR}/${toolId}`, ...more });
export const read = (toolId, more = {}) => http(toolId, { effect: 'read', ...more });
export const model = (toolId, more = {}) => ({
  toolId,
  type: 'model',
  provider: 'openai',
  endpoint: `\${env.FAR}/${toolId}`,
  model: toolId,
  ...more,
});

export const completion = (message, usage = { prompt_tokens: 10, completion_tokens: 5 }) => ({
  body: { choices: [{ message: typeof message === 'string' ? { content: message } : message }], usage },
});
export const hang = () => undefined;

/** Answers with each in turn, and then always with the last. */
export function inTurn(...handlers) {
  return (hit, response) => {
    const next = handlers.length > 1 ? handlers.shift() : handlers[0];
    return typeof next === 'function' ? next(hit, response) : next;
  };
}

export const toolSpans = (record) => record.timeline.filter(({ kind }) => kind === 'tool');

/**
 * One install for a test file. `routes` are by event type, beside `RUN`. A script's result is its run's output,
 * unless it is a ToolResult or the like, which then decides the run.
 */
export function scripted(mode, describe) {
  const world = {
    install: undefined as Install,
    far: undefined as Downstream,
    get api() {
      return world.install.api;
    },
    send: (script, { payload, ...event } = {}) =>
      world.api.send({ eventType: 'RUN', ...event, payload: { ...payload, script: String(script) } }),
    run: async (script, event?) => world.api.ended(await world.send(script, event)),
    async output(script, event?) {
      const record = await world.run(script, event);
      expect([record.status, record.error]).toEqual(['succeeded', undefined]);
      return record.runs[0].output;
    },
    hits: (toolId) => world.far.hits.filter(({ path }) => path.split('/')[1] === toolId),
    on: (toolId, handler) =>
      [`/${toolId}`, `/${toolId}/chat/completions`].forEach((path) => world.far.on(path, handler)),
  };
  beforeAll(async () => {
    world.far = await Downstream.start();
    const { tools, routes = {}, agents = [], settings, env, files } = await describe(world.far);
    world.install = await Install.start({
      mode,
      env: { FAR: world.far.url, ...env },
      project: {
        'reach.config.json': { partitions: 2, ...settings },
        'tools.json': { tools },
        'routes.json': {
          routes: Object.entries({ RUN: {}, ...routes }).map(([eventType, route]) => ({
            routeId: eventType,
            matchWhen: { eventType },
            targets: [{ agent: 'scripted' }],
            retry: { maxAttempts: 3, backoffBaseMs: 1 },
            ...route,
          })),
        },
        'executors/agents.mjs': executors(agents),
        ...files,
      },
    });
  }, 180_000);
  afterAll(async () => {
    await world.install?.close();
    world.far.close();
  });
  return world;
}
