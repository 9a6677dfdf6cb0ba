import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Program, reach, ROOT, writeProject, type Files } from '#dev/rig';

const folders: string[] = [];
const folder = (files: Files) => (folders.push(writeProject(files)), folders.at(-1)!);
afterAll(() => folders.forEach((dir) => rmSync(dir, { recursive: true })));

describe('init', () => {
  it('writes a project that passes its check, and keeps files that are there', async () => {
    const dir = folder({ '.gitignore': 'mine\n' });
    expect(await reach(['init', dir])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Kept your .gitignore'),
    });
    expect(readFileSync(join(dir, '.gitignore'), 'utf8')).toBe('mine\n');
    for (const name of ['routes.json', 'tools.json', 'reach.config.json'])
      expect(existsSync(new URL(JSON.parse(readFileSync(join(dir, name), 'utf8')).$schema))).toBe(true);
    const { code, stdout } = await reach(['check'], { cwd: dir });
    expect(code).toBe(0);
    expect(stdout).toMatch(/^greetings +2 min +30 min +fits +1.8 s +2 min +greeter 30 s x 4$/m);
    expect(stdout).toContain('No errors in 1 route, 1 sample, 1 agent, 1 tool.');
  });

  it('writes nothing into a folder that has a project', async () => {
    const dir = folder({ 'routes.yaml': 'routes: []' });
    expect(await reach(['init', dir])).toMatchObject({ code: 1, stderr: expect.stringContaining('routes.yaml') });
    expect(readdirSync(dir)).toEqual(['routes.yaml']);
  });
});

describe('check', () => {
  it('names file, place and cause', async () => {
    const dir = folder({
      'routes.yaml': 'routes:\n  - routeId: r\n    matchWhen: {}\n    targets:\n      - agent: suport\n',
      'executors/a.js': "console.log('noise'); export default { name: 'support', handle() {} };",
    });
    const [text, json] = await Promise.all([reach(['check', '--dir', dir]), reach(['check', '--dir', dir, '--json'])]);
    expect([text.code, json.code]).toEqual([1, 1]);
    expect(text.stderr).toMatch(
      /^error: routes.yaml:5:\d+ routes\[0\].targets\[0\].agent: unknown agent "suport".*"support"/m,
    );
    expect(JSON.parse(json.stdout)).toMatchObject({ ok: false, errors: [{ place: { file: 'routes.yaml', line: 5 } }] });
  });

  it('reports a file that does not parse in the same form', async () => {
    const { code, stdout } = await reach(['check', '--json', '--dir', folder({ 'routes.json': '{\n"routes": [' })]);
    expect([code, JSON.parse(stdout).errors[0].place.line]).toEqual([1, 2]);
  });
});

it('tools types makes the compiler accept a right callTool and reject each wrong one', async () => {
  const inputSchema = {
    type: 'object',
    required: ['title'],
    properties: {
      title: { type: 'string', description: 'ends */ export const x: never = 1; /* a comment' },
      level: { enum: ['low', 'high'] },
      'order-id': { type: ['integer', 'null'] },
      at: { type: 'array', prefixItems: [{ type: 'number' }, { type: 'number' }], items: false, minItems: 2 },
      part: { $ref: '#/$defs/part' },
      to: { anyOf: [{ type: 'string' }, { type: 'object', additionalProperties: { type: 'boolean' } }] },
    },
    $defs: { part: { properties: { parts: { type: 'array', items: { $ref: '#/$defs/part' } } } } },
  };
  const wrong = [
    "'ticket.craete', { title: 't' }",
    "'ticket.create', {}",
    "'ticket.create', { title: 1 }",
    "'ticket.create', { title: 't', levle: 'low' }",
    "'ticket.create', { title: 't', level: 'urgent' }",
    "'ticket.create', { title: 't', at: [1] }",
    "'ticket.create', { title: 't', part: { parts: [{ parts: 1 }] } }",
    "'ticket.create', { title: 't', to: { a: 1 } }",
  ];
  const right = [
    "'ticket.create', { title: 't', level: 'low', 'order-id': 1n, at: [1, 2], part: { parts: [{}] }, to: { a: true } }",
    "'free', [1]",
  ];
  const calls = (all: string[]) =>
    all.map((call) => `void ReachClient.callTool(${call});\n`).join('') +
    "import { ReachClient } from 'agent-reach/sdk';";
  const http = { type: 'http', endpoint: 'http://127.0.0.1/unused' };
  const dir = folder({
    'routes.json': { routes: [] },
    'tools.json': {
      tools: [
        { toolId: 'ticket.create', ...http, inputSchema },
        { toolId: 'free', ...http },
      ],
    },
    'right.ts': calls(right),
    'wrong.ts': calls(wrong),
    'tsconfig.json': { compilerOptions: { target: 'es2023', module: 'preserve', strict: true, noEmit: true } },
  });
  mkdirSync(join(dir, 'node_modules'));
  symlinkSync(ROOT, join(dir, 'node_modules/agent-reach'));
  expect((await reach(['tools', 'types', '--out', 'reach-tools.d.ts'], { cwd: dir })).code).toBe(0);

  const tsc = new Program([join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd: dir });
  await tsc.exited;
  expect(tsc.stdout.match(/^\S+\(\d+/gm)).toEqual(wrong.map((_, at) => `wrong.ts(${at + 1}`));
});
