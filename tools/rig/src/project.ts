import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** A file's text, or a value to be written as JSON, by its path in the project. */
export type Files = Record<string, string | object>;

/** Writes a project into a new temporary folder, which has no node_modules above it. */
export function writeProject(files: Files, dir = mkdtempSync(join(tmpdir(), 'reach-project-'))): string {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), typeof content === 'string' ? content : JSON.stringify(content, undefined, 2));
  }
  return dir;
}
