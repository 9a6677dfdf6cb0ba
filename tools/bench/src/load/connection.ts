import { connect, type Socket } from 'node:net';
import { deferred, type Deferred } from '#support';
import { messageReader } from './messages.js';

export interface Answer {
  status: number;
  body: string;
}

const READ_BUFFER = Buffer.allocUnsafe(1 << 16);

/** One keep-alive connection on a raw socket, with one request at a time. An HTTP client would cost several times more. */
export class Connection {
  private socket: Socket | undefined;
  private waiting: Deferred<Answer> | undefined;

  constructor(private readonly port: number) {}

  request(text: string): Promise<Answer> {
    this.waiting = deferred();
    (this.socket ??= this.open()).write(text, 'latin1');
    return this.waiting.promise;
  }

  close(): void {
    this.socket?.destroy();
  }

  private open(): Socket {
    const read = messageReader((head, body) => this.waiting!.resolve({ status: Number(head.slice(9, 12)), body }));
    const callback = (length: number): boolean => {
      read(READ_BUFFER.toString('latin1', 0, length));
      return true;
    };
    return connect({ host: '127.0.0.1', port: this.port, noDelay: true, onread: { buffer: READ_BUFFER, callback } })
      .on('error', (error) => this.waiting?.reject(error))
      .on('close', () => {
        this.socket = undefined;
        this.waiting?.reject(new Error('The server closed the connection without an answer.'));
      });
  }
}
