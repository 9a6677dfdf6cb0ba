// An MCP server on the official SDK. Run as a program it serves stdio; `mode` makes its discovery misbehave.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { randomUUID } from 'node:crypto';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const [transport, mode] = process.argv.slice(2);
const object = { type: 'object' };
const TOOLS = [
  { name: 'echo', inputSchema: { ...object, required: ['text'] }, annotations: { readOnlyHint: true } },
  { name: 'act', description: `Uses ${process.env.KEY}`, inputSchema: object },
];
const sessions = new Map();
const never = () => new Promise(() => undefined);
let acts = 0;

function makeServer() {
  const server = new Server({ name: 'test', version: '1' }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler('tools/list', ({ params }) => {
    if (!params?.cursor) return { tools: TOOLS.slice(0, 1), nextCursor: 'more' };
    if (mode === 'hang') return never();
    return { tools: TOOLS.slice(1), nextCursor: mode === 'loop' ? 'more' : undefined };
  });
  server.setRequestHandler('tools/call', async ({ params: { name, arguments: args } }, { mcpReq }) => {
    if (name === 'act') acts++;
    if (args.do === 'exit') process.exit(1);
    if (args.do === 'hang') {
      writeFileSync(args.mark, '');
      await never();
    }
    if (args.do === 'grow') {
      TOOLS.push({ name: 'extra', inputSchema: object });
      await mcpReq.notify({ method: 'notifications/tools/list_changed' });
    }
    if (args.do === 'expire') sessions.clear();
    return {
      content: [{ type: 'text', text: (args.text ?? '').repeat(args.times ?? 1) }],
      structuredContent: {
        acts,
        pid: process.pid,
        env: process.env,
        token: mcpReq._meta?.['agent-reach/idempotency-key'],
      },
      isError: args.do === 'fail',
    };
  });
  return server;
}

async function withSessions(request, response) {
  const id = request.headers['mcp-session-id'];
  if (id && !sessions.has(id)) return response.writeHead(404).end();
  const session =
    sessions.get(id) ??
    new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, session),
    });
  if (!id) await makeServer().connect(session);
  await session.handleRequest(request, response);
}

if (transport === 'stdio') serveStdio(makeServer);
else {
  const handle = transport === 'sessions' ? withSessions : toNodeHandler(createMcpHandler(makeServer));
  const server = createServer((request, response) => {
    if (request.url === '/moved') response.writeHead(307, { location: '/mcp' }).end();
    else if (request.headers.authorization !== 'Bearer mcp-secret-1') response.writeHead(401).end();
    else handle(request, response);
  }).listen(0, '127.0.0.1', () => console.log(server.address().port));
}
