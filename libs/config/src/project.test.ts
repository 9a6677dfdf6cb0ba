import { join, relative } from 'node:path';
import { SetupError } from '#support';
import { DEFAULT_SETTINGS, loadProject } from './index.js';
import { folderOf, load, NO_ROUTES, problemsOf, route, tool } from './test/folder.js';

describe('loadProject', () => {
  it('merges folders by name after the top file, and finds executors', async () => {
    const executors = [
      'a.ts',
      'b.JS',
      'c.mjs',
      'a.d.ts',
      'a.test.ts',
      '_shared.ts',
      '.hidden.js',
      'notes.md',
      'lib/x.ts',
    ];
    const project = await load({
      'routes/b.json': { routes: [route('b')] },
      'routes/a.yaml': { routes: [route('a')] },
      'routes/_draft.json': 'not read',
      'routes.json': { routes: [route('top')] },
      'tools/t.json': { tools: [tool('t')] },
      ...Object.fromEntries(executors.map((name) => [`executors/${name}`, ''])),
    });
    const names = (paths: string[]) => paths.map((path) => relative(project.dir, path));
    expect(project.routes).toStrictEqual([route('top'), route('a'), route('b')]);
    expect(project.tools).toStrictEqual([tool('t')]);
    expect(project.settings).toEqual(DEFAULT_SETTINGS);
    expect(names(project.files)).toEqual(['routes.json', 'routes/a.yaml', 'routes/b.json', 'tools/t.json']);
    expect(names(project.executorFiles)).toEqual(['executors/a.ts', 'executors/b.JS', 'executors/c.mjs']);
  });

  it("takes configPath's folder as the project, and fills in defaults", async () => {
    const agents = { 客服: { remote: true } };
    const dir = folderOf({
      ...NO_ROUTES,
      'reach.config.json': 'not read',
      'prod.yaml': { agents, limits: { nesting: 8 } },
    });
    const project = await loadProject('elsewhere', { configPath: join(dir, 'prod.yaml') });
    expect(project.dir).toBe(dir);
    expect(project.settings).toEqual({
      ...DEFAULT_SETTINGS,
      agents,
      limits: { ...DEFAULT_SETTINGS.limits, nesting: 8 },
    });
    expect(project.settings.agents['constructor']).toBeUndefined();
    await expect(loadProject(dir, { configPath: join(dir, 'no.json') })).rejects.toThrow('no.json: cannot be read');
  });

  it('knows where a value was written, or else its nearest parent', async () => {
    const { routes, placeOf } = await load({
      'routes/a.yaml': 'routes:\n  - routeId: a\n    matchWhen: {}\n    targets:\n      - { order: 1, agent: x }',
    });
    const file = 'routes/a.yaml';
    expect(placeOf(routes[0]!, ['targets', 0, 'agent'])).toEqual({
      file,
      line: 5,
      column: 21,
      path: 'routes[0].targets[0].agent',
    });
    expect(placeOf(routes[0]!.targets[0]!, ['mode'])).toEqual({
      file,
      line: 5,
      column: 9,
      path: 'routes[0].targets[0].mode',
    });
  });

  it('reports every problem of every file at once', async () => {
    expect(
      await problemsOf({
        'reach.config.yaml': 'limits: { eventBytes: 3000000 }\nagents:\n  a b: {}\n  ok: { remot: true }',
        'routes.yaml': 'routes:\n- { routeId: a, matchWhen: {}, targets: [], timeout: 5 }',
        'routes/team.yaml': 'routes:\n- { routeId: a, matchWhen: {} }',
        'tools.yaml': [
          'tools:',
          '- { toolId: a, type: htp }',
          '- { toolId: b, type: sql, dsnEnv: "pg://secret", statement: x, agents: }',
          '- { toolId: b, type: http, endpoint: nowhere, confirm: { n: { $gt: [] } } }',
        ].join('\n'),
      }),
    ).toEqual([
      'reach.config.yaml:1:11 limits.eventBytes: must be a whole number from 1 to 2097152, not 3000000',
      expect.stringContaining('reach.config.yaml:3:3 agents["a b"]: must match'),
      'reach.config.yaml:4:9 agents.ok.remot: unknown key; did you mean "remote"?',
      'routes.yaml:2:45 routes[0].timeout: unknown key; did you mean "timeoutMs"?',
      'routes/team.yaml:2:3 routes[0].targets: is missing; it must be a list of at most 100 items',
      'routes/team.yaml:2:5 routes[0].routeId: "a" is already used at routes.yaml:2:5',
      expect.stringMatching(/^tools.yaml:2:16 tools\[0].type: must be one of http, .*did you mean "http"\?$/),
      expect.stringMatching(/^tools.yaml:3:27 tools\[1].dsnEnv: must be a string that matches \S+$/),
      'tools.yaml:3:64 tools[1].agents: has no value; it must be a list, each item a string',
      'tools.yaml:4:5 tools[2].toolId: "b" is already used at tools.yaml:3:5',
      expect.stringContaining('tools.yaml:4:28 tools[2].endpoint: '),
      'tools.yaml:4:63 tools[2].confirm.n.$gt: must be a number or a string',
    ]);
  });

  it('keeps the digits of a 64-bit integer in a template', async () => {
    const tools = JSON.stringify({ tools: [tool('t', { bodyTemplate: { id: 'ID' } })] }).replace(
      '"ID"',
      '-9007199254740993',
    );
    expect((await load({ ...NO_ROUTES, 'tools.json': tools })).tools[0]).toMatchObject({
      bodyTemplate: { id: -9007199254740993n },
    });
  });

  it('refuses a file in two formats, a folder without routes, and no folder', async () => {
    expect(await problemsOf({ ...NO_ROUTES, 'routes.yaml': 'routes: []' })).toEqual([
      'routes.json and routes.yaml are both present; keep one',
    ]);
    expect(await problemsOf({})).toEqual([expect.stringContaining('no routes.json')]);
    await expect(loadProject(join(folderOf({}), 'absent'))).rejects.toBeInstanceOf(SetupError);
  });
});
