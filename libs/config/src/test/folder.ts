import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ConfigError, formatProblem, loadProject } from '../index.js';

type Files = Record<string, string | Buffer | object>;

const root = mkdtempSync(join(tmpdir(), 'reach-config-'));
afterAll(() => rmSync(root, { recursive: true }));

export function folderOf(files: Files) {
  const dir = mkdtempSync(join(root, 'project-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    const isText = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(dir, name), isText ? content : JSON.stringify(content, undefined, 2));
  }
  return dir;
}

export const load = (files: Files) => loadProject(folderOf(files));

export async function problemsOf(files: Files) {
  const error = await load(files).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  return (error as ConfigError).problems.map(formatProblem);
}

/** The manual's code blocks that open with a file's name. */
export function manualExamples() {
  const blocks = readFileSync('docs/configuration.md', 'utf8').matchAll(/```yaml\n# (\S+)\n([^]*?)```/g);
  return Object.fromEntries([...blocks].map(([, name, text]) => [name!, text!]));
}

export const route = (routeId: string, rest = {}) => ({
  routeId,
  matchWhen: { eventType: routeId },
  targets: [],
  ...rest,
});
export const tool = (toolId: string, rest = {}) => ({
  toolId,
  type: 'http',
  endpoint: '${env.URL}/x',
  method: 'POST',
  ...rest,
});
export const NO_ROUTES = { 'routes.json': { routes: [] } };
