// Preloaded into a tier and, through NODE_OPTIONS, into each of its executor threads.
import { appendFileSync } from 'node:fs';
import { threadId } from 'node:worker_threads';

const { PROBE_FILE, PROBE_EVERY_MS } = process.env;
const everyMs = Number(PROBE_EVERY_MS);

/** On a slow machine, collecting on every beat would leave no time for the work being measured. */
const REST_PER_SAMPLING = 9;

function sample(): void {
  const startedAt = performance.now();
  // The second collection frees what the first one's finalizers let go.
  globalThis.gc?.();
  globalThis.gc?.();
  const { heapUsed: heap, external, rss } = process.memoryUsage();
  const line = { pid: process.pid, thread: threadId, at: Date.now(), heap, external, rss };
  appendFileSync(PROBE_FILE!, `${JSON.stringify(line)}\n`);
  setTimeout(sample, Math.max(everyMs, REST_PER_SAMPLING * (performance.now() - startedAt))).unref();
}

setTimeout(sample, everyMs).unref();
