import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '#support';
import { findLayout } from './files/layout.js';
import { stampOf } from './files/stamp.js';
import { loadProject, type Project } from './project.js';
import type { Settings } from './settings.js';

const RELOADABLE = new Set(['triggers']);

/** Equal to the project's `stamp` for as long as its files are as they were read. */
export function currentStamp({ dir, settingsFile }: Project): string {
  try {
    return stampOf(findLayout(dir, settingsFile));
  } catch (error) {
    return messageOf(error);
  }
}

/** Reads the files again. Executors and most settings stay as they run; `needRestart` names the settings held back. */
export async function reloadProject(running: Project): Promise<{ project: Project; needRestart: string[] }> {
  const read = await loadProject(running.dir, { configPath: running.settingsFile });
  const names = Object.keys({ ...running.settings, ...read.settings }) as (keyof Settings)[];
  const fixed = names.filter((name) => !RELOADABLE.has(name));
  const settings = { ...read.settings, ...Object.fromEntries(fixed.map((name) => [name, running.settings[name]])) };
  return {
    project: { ...read, settings, executorFiles: running.executorFiles },
    needRestart: fixed.filter((name) => !isDeepStrictEqual(running.settings[name], read.settings[name])),
  };
}
