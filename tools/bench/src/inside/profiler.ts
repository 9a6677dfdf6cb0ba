import { writeFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { Session } from 'node:inspector/promises';

type Post = (method: string) => Promise<unknown>;

const session = new Session();
/** By the suffix of their files. `--cpu-prof` would miss executors' threads, and include the start and the warm-up. */
const threads = new Map<string, Post>([['', (method) => session.post(method)]]);
const waiting = new Map<number, (result: unknown) => void>();
let lastId = 0;

session.on('NodeWorker.receivedMessageFromWorker', ({ params }) => {
  const { id, result } = JSON.parse(params.message) as { id: number; result: unknown };
  waiting.get(id)?.(result);
});
session.on('NodeWorker.attachedToWorker', ({ params: { sessionId, workerInfo } }) => {
  threads.set(`.thread-${workerInfo.workerId}`, async (method) => {
    const id = ++lastId;
    const answered = new Promise((resolve) => waiting.set(id, resolve));
    await session.post('NodeWorker.sendMessageToWorker', { sessionId, message: JSON.stringify({ id, method }) });
    return answered;
  });
});

export async function startProfile(): Promise<void> {
  session.connect();
  await session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
  for (const post of threads.values()) await post('Profiler.enable').then(() => post('Profiler.start'));
}

/** Writes a file for each thread that was there at the start, and returns their paths. */
export async function stopProfile(prefix: string): Promise<string[]> {
  const files: string[] = [];
  for (const [suffix, post] of threads) {
    const stopped = (await post('Profiler.stop')) as Profiler.StopReturnType | undefined;
    if (!stopped) continue;
    files.push(`${prefix}${suffix}.cpuprofile`);
    writeFileSync(files.at(-1)!, JSON.stringify(stopped.profile));
  }
  session.disconnect();
  return files;
}
