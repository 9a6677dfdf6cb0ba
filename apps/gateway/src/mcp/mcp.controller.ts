import { createRequire } from 'node:module';
import type { McpHttpHandler } from '@modelcontextprotocol/server';
import { Controller, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { readJson } from '#events';
import { Platform } from '#platform';
import { log, messageOf } from '#support';
import type { Principal } from '../http/api-keys.js';
import { Endpoint, type Operation } from '../http/endpoint.js';
import { textOf } from '../http/input.js';
import { Problem } from '../http/problem.js';
import { McpTools } from './mcp-tools.js';

const sessionless = (method: Operation['method']): Operation => ({
  method,
  path: '/mcp',
  summary: 'Refused, as MCP asks of a server without sessions',
  scopes: ['tools'],
  responses: [[405, 'Only POST is served.']],
});

/** Streamable HTTP without sessions: each request gets a server of its own, so any replica can take it. */
@Controller()
export class McpController {
  private handler: Promise<McpHttpHandler> | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly tools: McpTools,
  ) {}

  @Endpoint({
    method: 'POST',
    path: '/mcp',
    summary: 'List and call tools over the Model Context Protocol',
    scopes: ['tools'],
    body: { 'application/json': { type: 'object', description: 'A JSON-RPC message.' } },
    responses: [
      [200, 'A JSON-RPC answer, as JSON or as an event stream.'],
      [202, 'A notification was taken.'],
    ],
  })
  async serve(@Req() { body, headers, principal }: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    // Parsed here, so that a 64-bit id among the arguments keeps its digits.
    const parsedBody = readJson(textOf(body), this.platform.settings.limits);
    const handler = await (this.handler ??= this.open());
    const hungUp = new AbortController();
    reply.raw.once('close', () => hungUp.abort());
    const request = new Request('http://gateway/mcp', {
      method: 'POST',
      headers: headers as Record<string, string>,
      signal: hungUp.signal,
    });
    const authInfo = {
      token: '',
      clientId: principal.name,
      scopes: [],
      extra: { principal, traceparent: headers.traceparent },
    };
    await reply.send(await handler.fetch(request, { parsedBody, authInfo }));
  }

  @Endpoint(sessionless('GET'))
  listen(@Res() reply: FastifyReply): void {
    void reply.header('allow', 'POST').send();
  }

  @Endpoint(sessionless('DELETE'))
  endSession(@Res() reply: FastifyReply): void {
    this.listen(reply);
  }

  private async open(): Promise<McpHttpHandler> {
    const { createMcpHandler, Server } = await import('@modelcontextprotocol/server').catch((error: unknown) => {
      const detail = `/mcp needs the optional package @modelcontextprotocol/server: ${messageOf(error)}`;
      throw new Problem(501, 'NOT_INSTALLED', detail);
    });
    const { version } = createRequire(import.meta.url)('agent-reach/package.json') as { version: string };
    return createMcpHandler(
      ({ authInfo }) => {
        const { principal: caller, traceparent } = authInfo!.extra as { principal: Principal; traceparent?: string };
        const server = new Server({ name: 'agent-reach', version }, { capabilities: { tools: {} } });
        server.setRequestHandler('tools/list', async () => ({ tools: await this.tools.list(caller) }));
        server.setRequestHandler('tools/call', ({ params }, { mcpReq }) =>
          this.tools.call(caller, { ...params, _meta: { traceparent, ...params._meta } }, mcpReq.signal),
        );
        return server;
      },
      { onerror: (error) => log.debug({ cause: error.message }, 'An MCP request was refused') },
    );
  }
}
