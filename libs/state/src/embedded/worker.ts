import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import type { EngineRequest } from './engine.js';
import { openPglite } from './pglite.js';
import { Upkeep } from './upkeep.js';

/** Upkeep follows use, so an idle ledger sets no timer. */
const UPKEEP_AFTER_MS = 2000;
/** ReadyForQuery, outside a transaction. */
const IDLE = Buffer.from('Z\0\0\0\x05I');

let fatal: Error | undefined;
const pglite = await openPglite(workerData as string, (line) => (fatal ??= new Error(line))).catch((error) => {
  throw fatal ?? error;
});
const upkeep = new Upkeep(pglite);
let connection: MessagePort | undefined;
let queue: Promise<void> = Promise.resolve();
let idle = true;
let upkeepTimer: NodeJS.Timeout | undefined;
let upkeepDue = false;

/** One thing at a time. A failure ends the thread, and the next one recovers from the log. */
function enqueue(step: () => Promise<void>): void {
  queue = queue.then(step);
}

async function answer(port: MessagePort, request: Uint8Array): Promise<void> {
  if (port !== connection) return;
  const parts: Uint8Array[] = [];
  await pglite.execProtocolRawStream(request, { syncToFs: false, onRawData: (bytes) => parts.push(bytes.slice()) });
  if (fatal) throw fatal;
  if (parts.length === 0) return;
  const reply = Buffer.concat(parts);
  idle = reply.subarray(-IDLE.length).equals(IDLE);
  port.postMessage(reply);
  upkeepTimer ??= setTimeout(() => {
    upkeepDue = true;
    enqueue(keepUp);
  }, UPKEEP_AFTER_MS);
  await keepUp();
}

async function keepUp(): Promise<void> {
  if (!upkeepDue || !idle) return;
  upkeepDue = false;
  upkeepTimer = undefined;
  await upkeep.run();
}

async function stop(): Promise<void> {
  await pglite.close();
  // In a worker, this ends only the thread.
  process.exit();
}

parentPort!.on('message', (request: EngineRequest) => {
  if (request === 'stop') return enqueue(stop);
  connection?.close();
  connection = request.on('message', (bytes: Uint8Array) => enqueue(() => answer(request, bytes)));
});
parentPort!.postMessage('ready');
