// Node accepts one connection per turn of its loop. On a loop that is busy with anything else, a link or the downstream
// would make a burst of connections time out, which is a fault that nobody scheduled. So each has a thread.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { ToolName } from '../load/job.js';
import { built } from '../load/project.js';
import type { Trouble, Write } from './service.js';

async function startWorker(targetPort?: number): Promise<[Worker, number]> {
  const worker = new Worker(built('stage/worker.js'), { workerData: targetPort });
  const [port] = (await once(worker, 'message')) as [number];
  return [worker, port];
}

export class LinkThread {
  private constructor(
    readonly worker: Worker,
    readonly port: number,
  ) {}

  static async to(port: number): Promise<LinkThread> {
    return new LinkThread(...(await startWorker(port)));
  }

  tell(order: 'cut' | 'stall' | 'mend'): void {
    this.worker.postMessage([order]);
  }
}

export class ServiceThread {
  /** A write that is answered later has `answeredAt` set on it then. */
  onWrite: (write: Write) => void = () => undefined;
  private readonly slowed = new Map<number, Write>();

  private constructor(
    readonly worker: Worker,
    readonly port: number,
  ) {
    worker.on('message', (write: Write) => {
      const earlier = this.slowed.get(write.arrival);
      if (earlier) return void (earlier.answeredAt = write.answeredAt);
      if (write.trouble === 'slow') this.slowed.set(write.arrival, write);
      this.onWrite(write);
    });
  }

  static async start(): Promise<ServiceThread> {
    return new ServiceThread(...(await startWorker()));
  }

  /** For one tool, or else all. */
  setTrouble(trouble: Trouble | undefined, tool?: ToolName): void {
    this.worker.postMessage(['setTrouble', trouble, tool]);
  }
}
