// Preloaded into the tool-proxy by `--without-journal`: every write is cleared to be sent, and none is recorded.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '#dev/rig';

const { Journal } = (await import(pathToFileURL(join(ROOT, 'dist/apps/tool-proxy/src/journal.js')).href)) as {
  Journal: { prototype: { begin?: unknown; settle?: unknown } };
};
if (!Journal.prototype.begin || !Journal.prototype.settle) throw new Error('The journal has changed; so must this.');

Journal.prototype.begin = async (entry: { judgedAt: number }): Promise<object> => {
  entry.judgedAt = performance.now();
  return { kind: 'send' };
};
Journal.prototype.settle = async (): Promise<void> => undefined;
