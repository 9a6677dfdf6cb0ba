import type { FastifyInstance, FastifyRequest, FastifyServerOptions } from 'fastify';
import { stringifyJson } from '#json';
import type { ApiKeys, Principal } from './api-keys.js';
import { needsKey } from './endpoint.js';
import { Problem, sendProblem } from './problem.js';

declare module 'fastify' {
  interface FastifyRequest {
    principal: Principal;
  }
  interface FastifyContextConfig {
    /** The route needs no API key. */
    open?: boolean;
  }
}

/** Large bodies being read or stored at once. Beyond this, senders are asked to slow down. */
const MAX_BYTES_IN_FLIGHT = 64 * 2 ** 20;
const LARGE_BYTES = 64 * 1024;

export function serverOptions(): FastifyServerOptions {
  return {
    bodyLimit: 4 * 2 ** 20,
    requestTimeout: 60_000,
    return503OnClosing: false,
    // An event id of 256 characters, percent-encoded.
    routerOptions: { maxParamLength: 3072 },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, error),
  };
}

/** A browser cannot set headers on a stream, so a token may come in the query. A key may not: URLs get logged. */
function callerOf({ headers, query, method }: FastifyRequest, keys: ApiKeys): Principal {
  if (headers.authorization !== undefined || method !== 'GET') return keys.authenticate(headers.authorization);
  const token = (query as { access_token?: unknown } | null)?.access_token;
  return typeof token === 'string' ? keys.authenticateToken(token) : keys.authenticate(undefined);
}

export function setUpServer(fastify: FastifyInstance, keys: ApiKeys): void {
  // Bodies are taken as bytes whatever their declared type, and read where their limits are known.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  fastify.setReplySerializer((payload) => stringifyJson(payload));
  fastify.decorateRequest('principal', null as never);

  let bytesInFlight = 0;
  // Before the body is read, so that a stranger cannot make the gateway hold one.
  fastify.addHook('onRequest', (request, reply, done) => {
    try {
      const { url = request.url, config, bodyLimit } = request.routeOptions;
      if (needsKey(url) && !config.open) request.principal = callerOf(request, keys);
      const { 'content-length': length, 'transfer-encoding': chunked } = request.headers;
      const bytes = chunked ? bodyLimit / 16 : Math.min(Number(length ?? 0), bodyLimit);
      if (bytes >= LARGE_BYTES) {
        if (bytesInFlight > MAX_BYTES_IN_FLIGHT)
          throw new Problem(429, 'OVERLOADED', 'Too many large requests are under way.');
        bytesInFlight += bytes;
        reply.raw.once('close', () => (bytesInFlight -= bytes));
      }
    } catch (error) {
      return sendProblem(reply, error);
    }
    done();
  });
}
