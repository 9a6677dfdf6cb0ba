import { existsSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { CommandError } from '../errors.js';
import { COMPANION_FILES, starterFiles } from '../project/starter.js';
import { show } from '../terminal/output.js';

/** Names that a project's loader reads, in any of their spellings. */
const OF_A_PROJECT = /^((reach\.config|routes|tools)\.(jsonc?|ya?ml)|executors)$/i;

/** A relative path where the project has the package installed, so that it holds on every machine. */
function schemasFor(dir: string): string {
  for (let folder = dir; folder !== dirname(folder); folder = dirname(folder)) {
    const installed = join(folder, 'node_modules/agent-reach/schemas');
    if (existsSync(installed)) return relative(dir, installed).replaceAll(sep, '/').replace(/^node/, './node');
  }
  return new URL('schemas', import.meta.resolve('agent-reach/package.json')).href;
}

function write(dir: string): { written: string[]; kept: string[] } {
  const has = (path: string): boolean => lstatSync(join(dir, path), { throwIfNoEntry: false }) !== undefined;
  const files = starterFiles(schemasFor(dir));
  mkdirSync(dir, { recursive: true });
  const taken = new Set([
    ...readdirSync(dir).filter((name) => OF_A_PROJECT.test(name)),
    ...Object.keys(files).filter(has),
  ]);
  if (taken.size > 0)
    throw new CommandError(`${dir} already has ${[...taken].join(', ')}. Nothing was written; name another folder.`);
  const kept = Object.keys(COMPANION_FILES).filter(has);
  const wanted = Object.entries({ ...files, ...COMPANION_FILES }).filter(([path]) => !kept.includes(path));
  for (const [path, text] of wanted) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { flag: 'wx' });
  }
  return { written: wanted.map(([path]) => path), kept };
}

const shellWord = (text: string): string => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export function init(folder: string, options: { json?: boolean }): void {
  const dir = resolve(folder);
  let result: ReturnType<typeof write>;
  try {
    result = write(dir);
  } catch (error) {
    throw error instanceof CommandError
      ? error
      : new CommandError(`Cannot write the project: ${(error as Error).message}`);
  }
  const reach = process.env.npm_command === 'exec' ? 'npx reach' : 'reach';
  const place = dir === process.cwd() ? '' : ` --dir ${shellWord(folder)}`;
  show(options, { dir, ...result }, () => [
    `Wrote a project in ${dir}:`,
    ...result.written.map((path) => `  ${path}`),
    ...result.kept.map((path) => `Kept your ${path}${path === '.gitignore' ? '; add .reach/ to it' : ''}.`),
    '',
    'Start it:',
    `  ${reach} start${place}`,
    'Then, in another terminal:',
    `  ${reach} send${place} --type HELLO --payload '{"name":"world"}' --wait`,
  ]);
}
