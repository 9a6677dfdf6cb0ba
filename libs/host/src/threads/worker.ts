import { createHook } from 'node:async_hooks';
import { fileURLToPath } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';
import { createJiti } from 'jiti';
import { current, executorsIn, infoOf, Runtime, type ToExecutor, type Within } from '#runtime';
import type { AgentExecutor } from '#sdk';
import { CURRENT, PULSE, PULSE_MS, type Hiding, type Loaded, type WorkerData } from './shared.js';

const { files, vitals } = workerData as WorkerData;
const port = parentPort!;
const running = (): Within | undefined => current.getStore() as Within | undefined;

async function load(executors: Map<string, AgentExecutor>): Promise<Loaded> {
  const sdk = fileURLToPath(import.meta.resolve('#sdk'));
  const jiti = createJiti(import.meta.url, { alias: { 'agent-reach/sdk': sdk, 'agent-reach-sdk': sdk } });
  const loaded: Loaded = { executors: [], problems: [] };
  for (const file of files) {
    try {
      for (const executor of executorsIn(await jiti.import(file, { default: true }))) {
        executors.set(executor.name, executor);
        loaded.executors.push(infoOf(executor, file));
      }
    } catch (error) {
      loaded.problems.push({ file, message: error instanceof Error ? error.message : String(error) });
    }
  }
  return loaded;
}

// An error thrown from a timer or a forgotten promise fails the run that it belongs to, and no other.
process.on('uncaughtException', (error) => {
  if (!running()?.invocation.fail(error)) console.error('An executor threw outside any run:', error);
});

const executors = new Map<string, AgentExecutor>();
port.postMessage(await load(executors));

createHook({ before: () => void (vitals[CURRENT] = running()?.invocation.slot ?? 0) }).enable();
const runtime = new Runtime(
  executors,
  (messages) => port.postMessage(messages),
  (slot) => (vitals[CURRENT] = slot),
);
let pulse: NodeJS.Timeout | undefined;
port.on('message', (messages: ToExecutor[] | Hiding) => {
  if ('hide' in messages) return messages.hide.forEach((name) => delete process.env[name]);
  vitals[PULSE]!++;
  pulse ??= setInterval(() => {
    vitals[PULSE]!++;
    if (runtime.size === 0) pulse = void clearInterval(pulse);
  }, PULSE_MS);
  runtime.receive(messages);
});
