import type { FastifyInstance, FastifyRequest, FastifyServerOptions } from 'fastify';
import type { Bus } from '#bus';
import { stringifyJson } from '#json';
import type { ApiKeys, Principal } from './api-keys.js';
import { BodyBudget, LARGE_BYTES } from './body-budget.js';
import { needsKey } from './endpoint.js';
import { sendProblem } from './problem.js';

declare module 'fastify' {
  interface FastifyRequest {
    principal: Principal;
  }
  interface FastifyContextConfig {
    /** The route needs no API key. */
    open?: boolean;
  }
}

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

export function setUpServer(fastify: FastifyInstance, keys: ApiKeys, bus: Bus): void {
  // Bodies are taken as bytes whatever their declared type, and read where their limits are known.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  fastify.setReplySerializer((payload) => stringifyJson(payload));
  fastify.decorateRequest('principal', null as never);

  const [keyed, open] = [new BodyBudget(bus), new BodyBudget(bus)];
  // Before the body is read, so that a stranger cannot make the gateway hold one.
  fastify.addHook('onRequest', (request, reply, done) => {
    try {
      const { url = request.url, config, bodyLimit } = request.routeOptions;
      if (needsKey(url) && !config.open) {
        request.principal = callerOf(request, keys);
        const bytes = Math.min(Number(request.headers['content-length'] ?? 0), bodyLimit);
        if (bytes >= LARGE_BYTES) keyed.reserve(bytes, reply.raw);
      }
    } catch (error) {
      return sendProblem(reply, error);
    }
    done();
  });
  // A chunked body declares no length, and a stranger's word for one costs nothing. These count as they arrive.
  fastify.addHook('preParsing', ({ headers, principal }, reply, body, done) => {
    const isMetered = headers['transfer-encoding'] || (!principal && Number(headers['content-length']) >= LARGE_BYTES);
    done(null, isMetered ? (principal ? keyed : open).meter(body, reply.raw) : body);
  });
}
