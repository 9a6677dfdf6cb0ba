import { toolEffect, type HttpToolConfig } from '#config';
import type { Adapter, Context } from '../adapter.js';
import type { Call } from '../call.js';
import { failed } from '../failure.js';
import { jsonOrText } from '../values.js';
import { authorized, openCredentials } from './auth.js';
import { compileBody, CONTENT_TYPES } from './body.js';
import { exchange, isSuccess, type HeaderMap, type HttpRequest, type HttpResponse } from './exchange.js';
import { compileHeaders, NOT_IN_HEADER } from './headers.js';
import { isRedirect, redirected } from './redirect.js';
import { bodyText, provesNotApplied, refusal } from './response.js';
import { compileBase, compilePath } from './url.js';

const MAX_REDIRECTS = 5;
const MAX_CORRELATION_ID_LENGTH = 256;
const CLOSED_BY_PEER = ['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE'];

export function openHttp(config: HttpToolConfig, context: Context): Adapter<HttpRequest> {
  const { connections, maxResultBytes, secrets } = context;
  const { method = 'POST', bodyFormat = 'json' } = config;
  const isWrite = toolEffect(config) === 'write';
  const base = compileBase(config.endpoint, secrets);
  const pathOf = compilePath(config.endpoint, config.query);
  const bodyOf = method === 'GET' || method === 'HEAD' ? undefined : compileBody(config);
  const defaults: HeaderMap = { accept: 'application/json, */*;q=0.8', 'user-agent': 'agent-reach' };
  if (bodyOf) defaults['content-type'] = CONTENT_TYPES[bodyFormat];
  const headersOf = compileHeaders(config.headers, defaults);
  const credentials = openCredentials(config.auth, context);
  // A variable that makes no URL is reported at start, not at the first call.
  base();

  /** A read that met a closing keep-alive connection is sent once more. A write may have arrived, so it is not. */
  async function attempt(request: HttpRequest, call: Call, mayRepeat = !isWrite): Promise<HttpResponse> {
    call.stage = 'connect';
    try {
      const response = await exchange(connections, request, call, maxResultBytes);
      if (provesNotApplied(response.status, config.notAppliedStatuses)) call.maybeApplied = false;
      return response;
    } catch (error) {
      const closed = call.stage === 'request' && CLOSED_BY_PEER.includes((error as { code: string }).code);
      if (mayRepeat && closed) return attempt(request, call, false);
      throw error;
    }
  }

  return {
    fill(scope) {
      const start = base();
      const headers = headersOf(scope);
      if (start.authorization) headers.authorization ??= start.authorization;
      return { origin: start.origin, path: pathOf(start, scope), method, headers, body: bodyOf?.(scope) };
    },

    async send(filled, call) {
      const { token, correlationId, traceparent } = call.options;
      const { origin, path, body } = filled;
      // Not spreads, which V8 makes slow to add to.
      let request: HttpRequest = { origin, path, method, headers: Object.assign({}, filled.headers), body };
      if (isWrite && token) request.headers['idempotency-key'] ??= token;
      if (traceparent) request.headers.traceparent ??= traceparent;
      if (correlationId && correlationId.length <= MAX_CORRELATION_ID_LENGTH && !NOT_IN_HEADER.test(correlationId)) {
        request.headers['x-correlation-id'] ??= correlationId;
      }
      let response = await (credentials
        ? authorized(credentials, request, call, () => attempt(request, call))
        : attempt(request, call));
      for (let hops = 0; !isWrite && isRedirect(response); hops++) {
        if (hops === MAX_REDIRECTS) throw failed(`More than ${MAX_REDIRECTS} redirects.`, false);
        request = redirected(request, response, secrets.redactor);
        response = await attempt(request, call);
      }
      // See Other is how a service says that a write is done and where to find it.
      if (response.status === 303 && call.maybeApplied) return { location: response.headers.location };
      if (!isSuccess(response.status)) throw refusal(response);
      const text = bodyText(response);
      return text === '' ? null : jsonOrText(text);
    },
  };
}
