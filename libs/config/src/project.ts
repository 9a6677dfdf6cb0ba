import { dirname, resolve } from 'node:path';
import { entriesOf, repeats } from './entries.js';
import { findLayout } from './files/layout.js';
import { findPlace } from './files/places.js';
import { readConfigFile, type ConfigFile } from './files/read.js';
import { stampOf } from './files/stamp.js';
import { ConfigError, formatPath, type Finding, type Path, type Place, type Problem } from './problem.js';
import type { RouteConfig, RoutesFile } from './route-shapes.js';
import { routesFindings } from './routes.js';
import { SettingsFile, withDefaults, type Settings } from './settings.js';
import { shapeFindings } from './shape/validate.js';
import { SourcesFile, sourcesFindings, type DiscoveryConfig, type SourceConfig } from './sources.js';
import type { ToolConfig } from './tool-types/index.js';
import { toolMeaningFindings, toolsFindings, toolShapeFindings } from './tools.js';
import { triggersFindings } from './triggers.js';

export interface Project {
  dir: string;
  settings: Settings;
  routes: RouteConfig[];
  tools: ToolConfig[];
  sources: SourceConfig[];
  discovery: DiscoveryConfig;
  /** Absolute paths. */
  executorFiles: string[];
  /** The config files that were read, as absolute paths. */
  files: string[];
  /** Set if the settings' file was named rather than found. */
  settingsFile?: string;
  /** The state of the files just before they were read. */
  stamp: string;
  /** Where a route, a tool, an agent's settings or an object inside one was written, or `path` within it. */
  placeOf(value: object, path?: Path): Place;
}

function placeOf(value: object, path: Path = []): Place {
  return findPlace(value, path) ?? { file: '(no file)', line: 1, column: 1, path: formatPath(path) };
}

const listed = (files: ConfigFile[], key: string): Record<string, unknown>[] =>
  files.flatMap(({ value }) => entriesOf(value, key).map(({ entry }) => entry));

function duplicateIds(entries: Record<string, unknown>[], idKey: string): Problem[] {
  return repeats(entries, (entry) => entry[idKey]).map(({ name, first, again }) => {
    const { file, line, column } = placeOf(first, [idKey]);
    return { place: placeOf(again, [idKey]), message: `"${name}" is already used at ${file}:${line}:${column}` };
  });
}

function byPlace({ place: a }: Problem, { place: b }: Problem): number {
  if (!a || !b) return Number(!!a) - Number(!!b);
  return a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column;
}

/** Loads a project's folder, or the folder of `configPath`. Throws a ConfigError that lists every problem. */
export async function loadProject(folder: string, { configPath }: { configPath?: string } = {}): Promise<Project> {
  const settingsFile = configPath ? resolve(configPath) : undefined;
  const dir = settingsFile ? dirname(settingsFile) : resolve(folder);
  const layout = findLayout(dir, settingsFile);
  const stamp = stampOf(layout);
  const read = async (paths: string[], validate: (value: unknown) => Finding[]): Promise<ConfigFile[]> => {
    const files = [];
    // One at a time: a folder may hold more files than a process may have open.
    for (const path of paths) files.push(await readConfigFile(dir, path, validate));
    return files;
  };
  const settingsFiles = await read(layout.settings, (value) => [
    ...shapeFindings(SettingsFile, value),
    ...triggersFindings(value),
  ]);
  const routeFiles = await read(layout.routes, routesFindings);
  const toolFiles = await read(layout.tools, toolsFindings);
  const toolEntries = listed(toolFiles, 'tools');
  const tools = toolEntries.filter((tool) => toolShapeFindings(tool).length === 0) as unknown as ToolConfig[];
  const sourceFiles = await read(layout.sources, (value) => shapeFindings(SourcesFile, value));
  const sourcesFile = (sourceFiles.find((file) => file.problems.length === 0)?.value ?? { sources: [] }) as SourcesFile;
  const problems = [
    ...layout.problems,
    ...(await sourcesFindings(sourcesFile, tools)).map(({ path, message }) => ({
      place: placeOf(sourcesFile, path),
      message,
    })),
    ...[...settingsFiles, ...routeFiles, ...toolFiles, ...sourceFiles].flatMap((file) => file.problems),
    ...duplicateIds(listed(routeFiles, 'routes'), 'routeId'),
    ...duplicateIds(toolEntries, 'toolId'),
    ...tools.flatMap((tool) =>
      toolMeaningFindings(tool, tools).map(({ path, message }) => ({ place: placeOf(tool, path), message })),
    ),
  ];
  if (problems.length > 0) throw new ConfigError(problems.sort(byPlace));
  return {
    dir,
    settings: withDefaults(settingsFiles[0]?.value ?? {}),
    routes: routeFiles.flatMap(({ value }) => (value as RoutesFile).routes),
    tools,
    sources: sourcesFile.sources,
    discovery: sourcesFile.discovery ?? {},
    executorFiles: layout.executors,
    files: [...layout.settings, ...layout.routes, ...layout.tools, ...layout.sources],
    settingsFile,
    stamp,
    placeOf,
  };
}

/** Loads one file of routes, wherever it is. Throws a ConfigError. */
export async function loadRoutesFile(path: string): Promise<RouteConfig[]> {
  const file = await readConfigFile(process.cwd(), resolve(path), routesFindings);
  const problems = [...file.problems, ...duplicateIds(listed([file], 'routes'), 'routeId')];
  if (problems.length > 0) throw new ConfigError(problems.sort(byPlace));
  return (file.value as RoutesFile).routes;
}
