import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { HTTP_WRITE, type Setup } from '../systems/reach.js';
import { tenfold, type Case } from './case.js';
import { shopWith } from './shop.js';
import { WEB } from './sites.js';

const PROTO = `syntax = "proto3";
service Orders { rpc Place(Order) returns (Order); }
message Order { string key = 1; int32 n = 2; }`;
const PROMPT = { messages: [{ role: 'user', content: 'Say whether this order needs a person.' }] };

const eachCalls: Case['load'] = () => ({ calls: (events) => events });
const calling = (usual: number, setup: Setup): Case => ({
  unit: 'calls',
  sizes: tenfold(usual),
  setup,
  load: eachCalls,
});
const modelAt = (path: string): object => ({
  type: 'model',
  provider: 'openai',
  endpoint: `\${env.BENCH_SERVICE_URL}${path}`,
  model: 'stand-in',
});

export const TOOLS: Record<string, Case> = {
  'http-read': calling(5000, { tool: { ...HTTP_WRITE, method: 'GET', query: { key: '${payload.key}' } } }),
  'http-write': calling(5000, { tool: HTTP_WRITE }),
  model: calling(5000, { tool: modelAt(''), behaviour: { args: PROMPT } }),
  'slow-model': {
    ...calling(10_000, { tool: modelAt('/slow'), behaviour: { args: PROMPT, concurrency: 100_000 } }),
    unit: 'runs at once',
    load: (size) => ({ ...eachCalls(size), ahead: size }),
  },
  web: WEB,
  shell: { ...calling(500, { tool: { type: 'shell', command: ['true'] } }), load: undefined },
  sql: {
    ...calling(5000, {
      tool: {
        type: 'sql',
        dsnEnv: 'SHOP_DSN',
        statement: 'INSERT INTO public.orders VALUES (?)',
        params: ['${payload.key}'],
      },
    }),
    load: undefined,
    needs: { postgres: true },
    serve: (ground) => shopWith(ground, 'orders (key text PRIMARY KEY)'),
  },
  grpc: {
    ...calling(2000, {
      tool: {
        type: 'grpc',
        address: '${env.ADDRESS}',
        plaintext: true,
        proto: 'orders.proto',
        service: 'Orders',
        method: 'Place',
      },
      files: { 'orders.proto': PROTO },
    }),
    async serve(ground, sink) {
      const { Server, ServerCredentials } = await import('@grpc/grpc-js');
      const server = new Server();
      const asIs = (bytes: Buffer): Buffer => bytes;
      const echo = ({ request }: { request: Buffer }, done: (error: null, answer: Buffer) => void): void => {
        sink.calls++;
        done(null, request);
      };
      server.register('/Orders/Place', echo, asIs, asIs, 'unary');
      ground.defer(() => server.forceShutdown());
      const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
      return { ADDRESS: `127.0.0.1:${port}` };
    },
  },
  mcp: {
    ...calling(1000, { tool: { type: 'mcp', endpoint: '${env.MCP_URL}' }, behaviour: { toolId: 'tool.place' } }),
    async serve(ground, sink) {
      const [{ createMcpHandler, Server }, { toNodeHandler }] = await Promise.all([
        import('@modelcontextprotocol/server'),
        import('@modelcontextprotocol/node'),
      ]);
      const handle = toNodeHandler(
        createMcpHandler(() => {
          const mcp = new Server({ name: 'orders', version: '1' }, { capabilities: { tools: {} } });
          mcp.setRequestHandler('tools/list', () => ({ tools: [{ name: 'place', inputSchema: { type: 'object' } }] }));
          mcp.setRequestHandler('tools/call', () => ({ content: [{ type: 'text', text: String(++sink.calls) }] }));
          return mcp;
        }),
      );
      const server = createServer((request, response) => void handle(request, response)).listen(0, '127.0.0.1');
      ground.defer(() => server.close().closeAllConnections());
      await once(server, 'listening');
      return { MCP_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp` };
    },
  },
};
