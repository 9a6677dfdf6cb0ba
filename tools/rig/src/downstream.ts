import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';

export interface Hit {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  text: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each test knows the shape that it expects
  body: any;
  at: number;
}

/** Undefined leaves the response to the handler, which may hang or cut it. */
export type Answer = { status?: number; headers?: Record<string, string>; body?: unknown } | undefined;
export type Handler = (hit: Hit, response: ServerResponse) => Answer | Promise<Answer>;

/** The far side of a tool: a loopback service that logs every request and deduplicates none. */
export class Downstream {
  readonly hits: Hit[] = [];
  private readonly handlers = new Map<string, Handler>();

  private constructor(private readonly server: Server) {}

  static async start(): Promise<Downstream> {
    const downstream = new Downstream(createServer({ keepAliveTimeout: 60_000 }));
    downstream.server.on('request', (request, response) => {
      const { pathname: path, searchParams: query } = new URL(request.url!, 'http://downstream');
      readText(request)
        .then(async (text) => {
          const body: unknown =
            text && request.headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
          const hit = { method: request.method!, path, query, headers: request.headers, text, body, at: Date.now() };
          const id = downstream.hits.push(hit);
          const answer = await (downstream.handlers.get(path) ?? (() => ({ body: { id } }) as Answer))(hit, response);
          if (!answer) return;
          response.writeHead(answer.status ?? 200, { 'content-type': 'application/json', ...answer.headers });
          response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body ?? {}));
        })
        .catch(() => response.destroy());
    });
    await new Promise<void>((resolve) => downstream.server.listen(0, '127.0.0.1', resolve));
    return downstream;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** A path without a handler answers 200 with a new id. */
  on(path: string, handler: Handler | undefined): void {
    if (handler) this.handlers.set(path, handler);
    else this.handlers.delete(path);
  }

  at(path: string): Hit[] {
    return this.hits.filter((hit) => hit.path === path);
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}
