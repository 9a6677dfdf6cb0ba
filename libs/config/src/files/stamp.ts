import { statSync } from 'node:fs';
import type { Layout } from './layout.js';

/** Differs once a config file is added, removed, written or replaced. Links are followed, so a swapped one counts. */
export function stampOf({ settings, routes, tools, sources, problems }: Layout): string {
  const files = [...settings, ...routes, ...tools, ...sources].map((path) => {
    try {
      // A trip through the thread pool would cost more than the call itself.
      const { ino, size, mtimeMs, ctimeMs } = statSync(path);
      return [path, ino, size, mtimeMs, ctimeMs];
    } catch {
      return [path];
    }
  });
  return JSON.stringify([files, problems]);
}
