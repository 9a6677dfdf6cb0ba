import { checkProject, formatProblem, type ExecutorInfo } from './index.js';
import { load, manualExamples, route, tool } from './test/folder.js';

const agent = (name: string, rest = {}) => ({ name, file: `executors/${name}.ts`, ...rest });
const to = (name: string, rest = {}) => ({ targets: [{ agent: name, ...rest }] });

async function check(executors: ExecutorInfo[], routes: object[], tools: object[] = [], agents = {}) {
  const project = await load({ 'routes.json': { routes }, 'tools.json': { tools }, 'reach.config.json': { agents } });
  const { errors, warnings } = checkProject(project, executors);
  const lines = (problems: typeof errors) =>
    problems.map((problem) => formatProblem(problem).replace(/^\S+\.json:\d+:\d+ /, ''));
  return { errors: lines(errors), warnings: lines(warnings) };
}

describe('checkProject', () => {
  it("passes the manual's examples", async () => {
    const project = await load(manualExamples());
    const ticketing = agent('ticketing', { supportedEventTypes: ['COMPLAINT_FILED'], tools: ['tickets.create'] });
    expect(project.files).toHaveLength(3);
    expect(checkProject(project, [ticketing])).toEqual({ errors: [], warnings: [] });
  });

  it('names both files of a repeated agent', async () => {
    expect((await check([agent('a'), agent('a', { file: 'executors/b.ts' })], [])).errors).toEqual([
      'executors/b.ts: agent "a" is already defined in executors/a.ts',
    ]);
  });

  it('wants each target loaded or remote, and settings that apply', async () => {
    const routes = [route('a', to('suport')), route('b', to('far')), route('c', to('constructor'))];
    const agents = { far: { remote: true }, support: { reservedHigh: 2 }, supports: {} };
    expect(await check([agent('support', { concurrency: 2 })], routes, [], agents)).toEqual({
      errors: [
        expect.stringContaining("agents.support.reservedHigh: must be less than the agent's concurrency of 2"),
        'routes[0].targets[0].agent: unknown agent "suport"; did you mean "support"?',
        expect.stringContaining('routes[2].targets[0].agent: unknown agent "constructor"; add it to executors/'),
      ],
      warnings: ['agents.supports: no executor is named "supports", and it is not "remote"; did you mean "support"?'],
    });
  });

  it('refuses event types that the agent does not support', async () => {
    const routes = [['A.1', 'B'], { $prefix: 'C' }, { $prefix: 'A' }, undefined].map((eventType, at) =>
      route(`r${at}`, { matchWhen: { eventType }, ...to('x') }),
    );
    expect((await check([agent('x', { supportedEventTypes: ['A.1'] })], routes)).errors).toEqual([
      'routes[0].matchWhen.eventType[1]: agent "x" does not support "B"; it supports A.1',
      'routes[1].matchWhen.eventType: agent "x" supports no event type that matches; it supports A.1',
    ]);
  });

  it('refuses tools that are unknown or closed to the agent', async () => {
    const mcp = { type: 'mcp', command: ['server'] };
    const tools = [
      tool('refund', { agents: ['y'] }),
      { ...mcp, toolId: 'files', tools: [{ name: 'delete', agents: [] }] },
      { ...mcp, toolId: 'git', onlyListed: true, tools: [{ name: 'log' }] },
    ];
    const uses = ['refnd', 'refund', 'files.read', 'files.delete', 'git.log', 'git.force_push'];
    expect((await check([agent('x', { tools: uses })], [], tools)).errors).toEqual([
      'executors/x.ts: agent "x" uses the unknown tool "refnd"; did you mean "refund"?',
      'executors/x.ts: agent "x" uses the tool "refund", whose "agents" list leaves it out',
      'executors/x.ts: agent "x" uses the tool "files.delete", whose "agents" list leaves it out',
      'executors/x.ts: agent "x" uses the unknown tool "git.force_push"',
    ]);
  });

  it('refuses a route on which a write could never start', async () => {
    const routes = [
      route('a', { timeoutMs: 1000, ...to('x') }),
      route('b', { timeoutMs: 1000, ...to('x', { timeoutMs: 1001 }) }),
      route('c', to('x', { timeoutMs: 999 })),
      route('d', { timeoutMs: 5000, budget: { deadlineMs: 1000 }, ...to('x') }),
    ];
    const tools = [tool('write', { timeoutMs: 1000 }), tool('read', { method: 'GET' })];
    const { errors } = await check([agent('x', { tools: ['write', 'read'] })], routes, tools);
    expect(errors.map((error) => error.split(': agent "x" could never start the write "write"')[0])).toEqual([
      'routes[0].timeoutMs',
      'routes[2].targets[0].timeoutMs',
      'routes[3].budget.deadlineMs',
    ]);
  });

  it('tries samples, and warns of a shadowed route', async () => {
    const samples = (...types: string[]) => ({ samples: types.map((eventType) => ({ eventType, source: 's' })) });
    const routes = [
      route('audit', { matchWhen: { eventType: 'a' }, continue: true }),
      route('a', samples('a', 'z')),
      route('late', { matchWhen: { eventType: 'a', source: 's' }, ...samples('a') }),
    ];
    expect(await check([], routes)).toEqual({
      errors: [
        'routes[1].samples[1]: this sample takes no route: eventType is "z", but must be "a"',
        'routes[2].samples[0]: this sample takes route "audit" and "a": "a" is tried first',
      ],
      warnings: ['routes[2]: route "late" is never taken: "a" is tried first and matches all of its events'],
    });
  });
});
