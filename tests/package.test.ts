import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { Program, ROOT, writeProject } from '#dev/rig';

const INSTALL_MS = 480_000;
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'reach-package-')));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(REACH_|GIT_)/.test(name))),
  ...{ npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' },
  ...{ SCARF_ANALYTICS: 'false', DO_NOT_TRACK: '1', NX_DAEMON: 'false' },
};
const run = (cwd: string, program: string, ...args: string[]) =>
  promisify(execFile)(program, args, { cwd, env, timeout: INSTALL_MS }).then(
    ({ stdout }) => stdout,
    (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
  );

async function tarball() {
  const name = await run(ROOT, 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', scratch);
  return join(scratch, name.trim());
}

/** A repository of the files as they are now, committed or not, with nothing built. */
async function gitUrl() {
  const repository = join(scratch, 'repository');
  const filter = (path: string) => !['node_modules', 'dist', '.git', '.nx', '.reach'].includes(basename(path));
  cpSync(ROOT, repository, { recursive: true, filter });
  await run(repository, 'git', 'init', '-q');
  await run(repository, 'git', 'add', '.');
  await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-qm', 'Snapshot');
  return `git+file://${repository}`;
}

/** The example in the manual. */
const unitTest = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/testing.md'), 'utf8'))![1]!;

it.concurrent.each([
  ['a tarball', tarball],
  ['a git URL', gitUrl],
])(
  'installs from %s, handles an event, and type-checks an executor',
  async (_name, source) => {
    const dir = writeProject({ 'package.json': { private: true, type: 'module' } }, join(scratch, source.name));
    await run(dir, 'npm', 'install', await source());
    const reach = join(dir, 'node_modules/.bin/reach');
    await run(dir, reach, 'init');
    expect(JSON.parse(readFileSync(join(dir, 'routes.json'), 'utf8')).$schema).toMatch(/^\.\/node_modules\//);
    expect(readdirSync(join(dir, 'node_modules/agent-reach/schemas'))).toContain('routes.schema.json');

    const server = new Program([reach, 'start', '--port', '0'], { cwd: dir });
    try {
      const [, url] = await server.printed(/is ready at (\S+)/, 120_000);
      const script = /src="([^"]+)"/.exec(await (await fetch(url!)).text())![1]!;
      expect((await fetch(new URL(script, url))).headers.get('content-type')).toContain('javascript');
      const send = () => run(dir, reach, 'send', '--type=HELLO', '--payload={"name":"Ada"}', '--biz-key=1', '--wait');
      expect(await send()).toContain('{"greeting":"Hello, Ada!"}');
      expect(await send()).toContain('duplicate of');
      expect(readFileSync(join(dir, 'guestbook.log'), 'utf8')).toMatch(/^\{"name":"Ada".*\n$/);
      expect(await server.kill('SIGINT')).toBe(0);
    } finally {
      await server.kill();
    }

    await run(dir, reach, 'tools', 'types', '--out', 'reach-tools.d.ts');
    writeProject({ 'executors/_types.ts': "export * from 'agent-reach/sdk/testing';" }, dir);
    const read = await run(dir, process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'), '--listFiles');
    expect(read).toContain('executors/greeter.ts');
    expect(read.split('\n').filter((file) => /node_modules\/(?!agent-reach\/dist|typescript\/)/.test(file))).toEqual(
      [],
    );

    writeProject({ 'executors/greeter.test.ts': unitTest }, dir);
    expect(await run(dir, 'npx', '--no', 'jiti', 'executors/greeter.test.ts')).toMatch(/pass 2\n.*fail 0/);
  },
  INSTALL_MS,
);

it('depends on every package that the shipped code imports, also lazily', () => {
  const { name, dependencies, optionalDependencies, peerDependencies } = JSON.parse(
    readFileSync(join(ROOT, 'package.json'), 'utf8'),
  );
  const declared = [name, ...Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })];
  const imported = (readdirSync(join(ROOT, 'dist'), { recursive: true }) as string[])
    .filter((file) => /^(apps|libs)\/.*\.js$/.test(file))
    .flatMap((file) => [
      ...readFileSync(join(ROOT, 'dist', file), 'utf8').matchAll(
        /(?:^import |\} from |^import \w+ from |^import \* as \w+ from |\bimport\()'((?:@[\w.-]+\/)?\w[\w:.-]*)/gm,
      ),
    ])
    .map(([, specifier]) => specifier!);
  expect(imported).toEqual(expect.arrayContaining(['commander', 'fs-native-extensions']));
  expect(
    [...new Set(imported)].filter((one) => !isBuiltin(one) && !one.startsWith('node:') && !declared.includes(one)),
  ).toEqual([]);
});
