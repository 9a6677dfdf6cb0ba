import { STATUS_CODES, type IncomingMessage, type Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { WebSocketServer, type WebSocket } from 'ws';
import { stringifyJson } from '#json';
import { Platform } from '#platform';
import { Intake } from '../events/intake.js';
import { ApiKeys, requireScope, type Principal } from '../http/api-keys.js';
import { problemOf } from '../http/problem.js';
import { Connections } from './connections.js';
import { Feed } from './feed.js';
import { isEndUser } from './frames.js';
import { SocketSession } from './socket-session.js';
import { STREAM } from './sse.routes.js';

/** Room for all of a request but an event's payload. */
const ENVELOPE_BYTES = 64 * 1024;
const GOING_AWAY = 1001;

/** Takes WebSocket upgrades at /v1/stream. */
@Injectable()
export class Sockets implements OnModuleInit {
  constructor(
    private readonly platform: Platform,
    private readonly adapterHost: HttpAdapterHost,
    private readonly keys: ApiKeys,
    private readonly connections: Connections,
    private readonly intake: Intake,
    private readonly feed: Feed,
  ) {}

  onModuleInit(): void {
    const server = this.adapterHost.httpAdapter.getHttpServer() as Server;
    server.on('upgrade', (request: IncomingMessage, stream: Duplex, head: Buffer) => {
      const isOurs =
        request.url!.split('?')[0] === STREAM.path && request.headers.upgrade?.toLowerCase() === 'websocket';
      if (isOurs) this.upgrade(request, stream, head);
      else serveWithoutUpgrade(server, request, stream, head);
    });
  }

  private upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    stream.on('error', () => stream.destroy());
    try {
      const reader = this.callerOf(request);
      if (!isEndUser(reader)) requireScope(reader, 'publish', 'read');
      this.connections.admit(reader);
      const maxPayload =
        ENVELOPE_BYTES + (reader.scopes.includes('publish') ? this.platform.settings.limits.eventBytes : 0);
      const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload });
      server.handleUpgrade(request, stream, head, (socket) => this.serve(socket, stream, reader));
    } catch (error) {
      refuse(stream, error);
    }
  }

  private callerOf({ headers, url }: IncomingMessage): Principal {
    const token = new URLSearchParams(url!.slice(STREAM.path.length)).get('access_token');
    if (token === null || headers.authorization !== undefined) return this.keys.authenticate(headers.authorization);
    return this.keys.authenticateToken(token);
  }

  private serve(socket: WebSocket, stream: Duplex, reader: Principal): void {
    const connection = this.connections.open(reader, {
      stream,
      write: (frame) => {
        // The frames of one turn, such as the acks of one write, share a packet.
        if (!stream.writableCorked) {
          stream.cork();
          process.nextTick(() => stream.uncork());
        }
        socket.send(stringifyJson(frame));
      },
      end: () => socket.close(GOING_AWAY),
    });
    const { intake, feed, platform } = this;
    const session = new SocketSession(socket, connection, { intake, feed, limits: platform.settings.limits });
    let unansweredPings = 0;
    const ping = (): void => (socket.isPaused || ++unansweredPings <= 2 ? socket.ping() : connection.cutOff());
    connection.attach(ping, () => undefined);
    socket
      .on('message', (data: Buffer) => session.receive(data))
      .on('pong', () => (unansweredPings = 0))
      // The library has already closed the socket, with the code that says why.
      .on('error', () => connection.close());
  }
}

function refuse(stream: Duplex, error: unknown): void {
  const problem = problemOf(error);
  const body = JSON.stringify(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}`,
    'connection: close',
    'content-type: application/problem+json',
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  stream.end(`${head.join('\r\n')}\r\n\r\n${body}`, () => stream.destroy());
}

/**
 * Once anything listens for upgrades, Node hands it every request that offers one, and Java's HttpClient offers h2c
 * with each. Such a request goes back to the server without the offer.
 */
function serveWithoutUpgrade(server: Server, request: IncomingMessage, stream: Duplex, head: Buffer): void {
  const { method, url, httpVersion, rawHeaders } = request;
  const headers = rawHeaders.flatMap((name, at) =>
    at % 2 === 1 || name.toLowerCase() === 'upgrade' ? [] : `${name}: ${rawHeaders[at + 1]}\r\n`,
  );
  const again = Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${headers.join('')}\r\n`, 'latin1');
  stream.unshift(Buffer.concat([again, head]));
  server.emit('connection', stream);
}
