import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Duplex } from 'node:stream';
import { MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import { log, messageOf, SetupError } from '#support';

/** A thread runs only compiled code, so the file is found from the package's root even when this one is source. */
const WORKER_FILE = join(
  dirname(createRequire(import.meta.url).resolve('agent-reach/package.json')),
  'dist/libs/state/src/embedded/worker.js',
);

/** A port is a new connection, which replaces the last. */
export type EngineRequest = MessagePort | 'stop';

/** PGlite in a worker thread, behind something that pg takes for a socket. After a crash, connecting restarts it. */
export class Engine {
  private running?: { worker: Worker; ready: Promise<Worker>; exited: Promise<unknown> };
  private stopped = false;

  constructor(private readonly dir: string) {}

  async start(): Promise<Worker> {
    if (this.stopped) throw new Error('it was closed');
    if (this.running) return this.running.ready;
    const worker = new Worker(WORKER_FILE, { workerData: this.dir, execArgv: [] });
    const exited = new Promise((resolve) => worker.once('exit', resolve)).then(() => (this.running = undefined));
    const ready = new Promise<Worker>((resolve, reject) => {
      const fail = (cause: unknown): void =>
        reject(new SetupError(`Cannot open the ledger in ${this.dir}: ${messageOf(cause)}`));
      worker.on('error', fail).once('exit', () => fail('its engine stopped'));
      worker.once('message', () => {
        worker.on('error', (error) => log.error({ cause: messageOf(error) }, 'The embedded ledger crashed'));
        resolve(worker);
      });
    });
    this.running = { worker, ready, exited };
    return ready;
  }

  socket(): Duplex {
    return new EngineSocket(() => this.start());
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.running?.worker.postMessage('stop' satisfies EngineRequest);
    await this.running?.exited;
  }
}

/** Carries PostgreSQL's wire protocol. A statement is one message, whose bytes are handed over and not cloned. */
class EngineSocket extends Duplex {
  private readonly channel = new MessageChannel();

  constructor(private readonly startEngine: () => Promise<Worker>) {
    super();
    this.channel.port1.on('message', (bytes: Uint8Array) =>
      this.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)),
    );
    this.channel.port1.on('close', () => this.destroy());
  }

  connect(): void {
    this.startEngine().then(
      (worker) => {
        if (this.destroyed) return;
        worker.postMessage(this.channel.port2 satisfies EngineRequest, [this.channel.port2]);
        this.emit('connect');
      },
      (error: Error) => this.destroy(error),
    );
  }

  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    const bytes = Buffer.allocUnsafeSlow(writes.reduce((length, { chunk }) => length + chunk.length, 0));
    let offset = 0;
    for (const { chunk } of writes) offset += chunk.copy(bytes, offset);
    this.channel.port1.postMessage(bytes, [bytes.buffer]);
    done();
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.channel.port1.close();
    done(error);
  }
}
