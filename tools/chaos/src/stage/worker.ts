import { parentPort, workerData } from 'node:worker_threads';
import { Link } from './link.js';
import { Service } from './service.js';

const parent = parentPort!;
const targetPort = workerData as number | undefined;
const hosted = await (targetPort ? Link.to(targetPort) : Service.start((write) => parent.postMessage(write)));
parent.on('message', ([method, ...args]: [string, ...unknown[]]) => {
  (hosted as unknown as Record<string, (...args: unknown[]) => void>)[method]!(...args);
});
parent.postMessage(hosted.port);
