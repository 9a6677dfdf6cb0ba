import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { messageOf } from '#support';
import { repeats } from '../entries.js';
import { ConfigError, type Problem } from '../problem.js';

/** Absolute paths, in the order in which they are merged. */
export interface Layout {
  settings: string[];
  routes: string[];
  tools: string[];
  sources: string[];
  executors: string[];
  problems: Problem[];
}

const CONFIG = /\.(jsonc?|ya?ml)$/i;
const EXECUTOR = /(?<!\.d|\.test)\.(ts|js|mjs)$/i;
const SET_ASIDE = /^[_.]/;

/** Sorted by code unit, so that the order of routes is the same on every machine. Undefined if there is no folder. */
function namesIn(folder: string): string[] | undefined {
  try {
    // It is polled, and a trip through the thread pool costs more than the call.
    return readdirSync(folder).sort();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw new ConfigError([{ message: `${folder}: cannot be read (${messageOf(error)})` }]);
  }
}

function filesIn(folder: string, pattern: RegExp): string[] {
  const names = namesIn(folder) ?? [];
  return names.filter((name) => pattern.test(name) && !SET_ASIDE.test(name)).map((name) => join(folder, name));
}

const stemOf = (path: string): string => path.replace(CONFIG, '').toLowerCase();

export function findLayout(dir: string, settingsFile?: string): Layout {
  const names = namesIn(dir);
  if (!names) throw new ConfigError([{ message: `${dir}: no such folder` }]);
  const named = (stem: string): string[] =>
    names.filter((name) => CONFIG.test(name) && stemOf(name) === stem).map((name) => join(dir, name));
  const settings = settingsFile ? [settingsFile] : named('reach.config');
  const routes = [...named('routes'), ...filesIn(join(dir, 'routes'), CONFIG)];
  const tools = [...named('tools'), ...filesIn(join(dir, 'tools'), CONFIG)];
  const sources = named('sources');
  const twins = repeats([...settings, ...routes, ...tools, ...sources], stemOf);
  const problems = twins.map(({ first, again }) => ({
    message: `${relative(dir, first)} and ${relative(dir, again)} are both present; keep one`,
  }));
  if (routes.length === 0) {
    problems.push({ message: `${dir}: no routes.json, routes.yaml or file in routes/; "reach init" writes a project` });
  }
  const ignored = new Set(twins.map(({ again }) => again));
  const kept = (paths: string[]): string[] => paths.filter((path) => !ignored.has(path));
  const executors = filesIn(join(dir, 'executors'), EXECUTOR);
  return {
    settings: kept(settings),
    routes: kept(routes),
    tools: kept(tools),
    sources: kept(sources),
    executors,
    problems,
  };
}
