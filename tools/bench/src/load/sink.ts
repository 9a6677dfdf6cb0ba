import { EventEmitter, once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Report } from '../inside/tally.js';
import { messageReader } from './messages.js';

export const MODEL_DELAY_MS = 5000;

function answerOf(value: object): Buffer {
  const body = JSON.stringify(value);
  return Buffer.from(
    `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
  );
}

const DONE = answerOf({ ok: true });
const COMPLETION = answerOf({
  choices: [{ message: { role: 'assistant', content: 'Done.' }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 20, completion_tokens: 2 },
});

/** The far end: the service that tools call, and the place where handlers report. Emits `report`. */
export class Sink extends EventEmitter {
  handled = 0;
  calls = 0;
  /** The business keys that were handled last. */
  lastKeys: string[] = [];
  latenciesUs: number[] = [];
  callsUs: number[] = [];
  /** Tells handlers and tools where to find it. */
  readonly env = { BENCH_SERVICE_URL: '', BENCH_TALLY_PORT: '' };
  private readonly servers: Server[] = [];

  static async start(): Promise<Sink> {
    const sink = new Sink();
    sink.env.BENCH_SERVICE_URL = `http://127.0.0.1:${await sink.listen((socket) => sink.serve(socket))}`;
    sink.env.BENCH_TALLY_PORT = String(await sink.listen((socket) => sink.hear(socket)));
    return sink;
  }

  close(): void {
    for (const server of this.servers) server.close();
  }

  private async listen(accept: (socket: Socket) => void): Promise<number> {
    const server = createServer({ noDelay: true }, (socket) => accept(socket.on('error', () => socket.destroy())));
    this.servers.push(server.listen({ host: '127.0.0.1', port: 0, backlog: 65_535 }));
    await once(server, 'listening');
    return (server.address() as AddressInfo).port;
  }

  /** Answers at once, except as a model under /slow. */
  private serve(socket: Socket): void {
    const read = messageReader((head) => {
      this.calls++;
      if (head.startsWith('POST /slow/')) setTimeout(() => socket.write(COMPLETION), MODEL_DELAY_MS);
      else socket.write(head.startsWith('POST /chat/') ? COMPLETION : DONE);
    });
    socket.on('data', (bytes: Buffer) => read(bytes.toString('latin1')));
  }

  private hear(socket: Socket): void {
    const lines = createInterface(socket).on('error', () => socket.destroy());
    lines.on('line', (line) => {
      const report = JSON.parse(line) as Report;
      this.handled += report.handled;
      this.lastKeys = report.lastKeys;
      this.latenciesUs.push(...report.latenciesUs);
      this.callsUs.push(...report.callsUs);
      this.emit('report');
    });
  }
}
