// Preloaded into our processes. It does nothing until asked, over standard input, and answers on standard output.
import { createInterface } from 'node:readline';
import { isMainThread } from 'node:worker_threads';
import type * as Profiler from './profiler.js';
import type * as Records from './records.js';

export type Commands = typeof Profiler & typeof Records;

if (isMainThread) {
  const records = process.argv.includes('executor-host') ? {} : await import('./records.js');
  const answer = async (line: string): Promise<unknown> => {
    const [name, ...args] = JSON.parse(line) as [string, ...unknown[]];
    const commands = (name in records ? records : await import('./profiler.js')) as Record<
      string,
      (...args: unknown[]) => unknown
    >;
    return commands[name]!(...args);
  };
  createInterface(process.stdin).on('line', (line) => {
    void answer(line)
      .then(
        (value) => ({ value }),
        (error: unknown) => ({ error: String(error) }),
      )
      .then((result) => console.log(`tap ${JSON.stringify(result)}`));
  });
}
