import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { ToolName, WriteArgs } from '../load/job.js';

export const SLOW_MS = 3000;
export type Trouble = 'slow' | 'hang';

/** One request, as the downstream saw it. */
export interface Write extends WriteArgs {
  tool: ToolName;
  /** The tool-proxy that sent it. */
  replica: string;
  at: number;
  /** Rises with each write applied. */
  receipt: number;
  /** False if it was recognised by its token. */
  applied: boolean;
  trouble?: Trouble;
  /** Unset if its sender had gone by then. */
  answeredAt?: number;
}

/** The downstream. It applies a write on arrival, so one that it never answers has happened all the same. */
export class Service {
  readonly troubles = new Map<ToolName, Trouble>();
  onWrite: (write: Write) => void = () => undefined;
  private receipts = 0;
  private readonly receiptsByToken = new Map<string, number>();
  private readonly server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    this.serve(request, response).catch(() => response.destroy());
  });

  static async start(): Promise<Service> {
    const service = new Service();
    await once(service.server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    return service;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const args = (await json(request)) as WriteArgs;
    const tool = request.url!.slice(1) as ToolName;
    const token = tool === 'header' ? (request.headers['idempotency-key'] as string | undefined) : undefined;
    const known = token === undefined ? undefined : this.receiptsByToken.get(token);
    const receipt = known ?? ++this.receipts;
    if (token !== undefined) this.receiptsByToken.set(token, receipt);
    const trouble = this.troubles.get(tool);
    const replica = String(request.headers['x-replica']);
    const write: Write = { ...args, tool, replica, at: Date.now(), receipt, applied: known === undefined, trouble };
    this.onWrite(write);

    const answer = (): void => {
      if (request.socket.destroyed) return;
      write.answeredAt = Date.now();
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ receipt }));
    };
    if (trouble === 'slow') setTimeout(answer, SLOW_MS);
    else if (trouble !== 'hang') answer();
  }
}
