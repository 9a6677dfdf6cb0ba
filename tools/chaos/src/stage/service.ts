import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ToolName, WriteArgs } from '../load/job.js';

export const SLOW_MS = 3000;
export type Trouble = 'slow' | 'hang';

/** One request, as the downstream saw it. */
export interface Write extends WriteArgs {
  tool: ToolName;
  /** The tool-proxy that sent it. */
  replica: string;
  at: number;
  /** Its place in the log. */
  arrival: number;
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
  private troubled: { trouble?: Trouble; tool?: ToolName } = {};
  private arrivals = 0;
  private receipts = 0;
  private readonly receiptsByToken = new Map<string, number>();
  private readonly server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    this.serve(request, response).catch(() => response.destroy());
  });

  private constructor(private readonly log: (write: Write) => void) {}

  /** A slowed write is logged again when it is answered. */
  static async start(log: Service['log']): Promise<Service> {
    const service = new Service(log);
    await once(service.server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    return service;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  setTrouble(trouble: Trouble | undefined, tool: ToolName | undefined): void {
    this.troubled = { trouble, tool };
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const args = (await json(request)) as WriteArgs;
    const tool = request.url!.slice(1) as ToolName;
    const token = tool === 'header' ? (request.headers['idempotency-key'] as string | undefined) : undefined;
    const known = token === undefined ? undefined : this.receiptsByToken.get(token);
    const receipt = known ?? ++this.receipts;
    if (token !== undefined) this.receiptsByToken.set(token, receipt);
    const trouble = (this.troubled.tool ?? tool) === tool ? this.troubled.trouble : undefined;
    const replica = String(request.headers['x-replica']);
    const write: Write = {
      ...args,
      tool,
      replica,
      at: Date.now(),
      arrival: ++this.arrivals,
      receipt,
      applied: known === undefined,
      trouble,
    };

    const answer = (): void => {
      if (request.socket.destroyed) return;
      write.answeredAt = Date.now();
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ receipt }));
    };
    if (!trouble) answer();
    this.log(write);
    if (trouble !== 'slow') return;
    await sleep(SLOW_MS);
    answer();
    this.log(write);
  }
}
