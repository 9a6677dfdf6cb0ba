import { MAX_TOOL_TIMEOUT_MS, type McpToolConfig } from '#config';
import { deferred } from '#support';
import type { Context } from '../adapter.js';
import { Call } from '../call.js';
import { Failure, tooLarge } from '../failure.js';
import { authorized, type Credentials } from '../http/auth.js';
import { exchange, isSuccess, type HttpRequest, type HttpResponse, type Streamer } from '../http/exchange.js';
import { compileHeaders } from '../http/headers.js';
import { bodyText, provesNotApplied, refusal } from '../http/response.js';
import type { Fetch } from './sdk.js';

/** Tells our `fetch` which call a request belongs to. It is not sent. */
export const CALL_HEADER = 'x-reach-call';
const MAX_REFUSAL_BYTES = 64 * 1024;

/** The server no longer knows the session, and so did nothing. */
export class SessionExpired extends Failure {}

/** An answer is read well past the result's limit, because only its end says whether a write succeeded. */
export const maxMessageBytes = ({ maxResultBytes }: Context): number => 2 * maxResultBytes + (16 << 20);

interface Head extends HttpResponse {
  stream?: ReadableStream<Uint8Array>;
}

/** Resolves with the head of a success, whose body follows as a stream, or with a whole refusal. */
function open(request: HttpRequest, leg: Call, context: Context, owner?: Call): Promise<Head> {
  const head = deferred<Head>();
  let sink: ReadableStreamDefaultController<Uint8Array> | undefined;
  let size = 0;
  const streamer: Streamer = (response) => {
    const stream = new ReadableStream<Uint8Array>({
      start: (controller) => void (sink = controller),
      cancel() {
        sink = undefined;
        leg.cancel();
      },
    });
    head.resolve({ ...response, stream });
    return (chunk) => {
      size += chunk.length;
      if (request.method === 'POST' && size > maxMessageBytes(context)) throw tooLarge(context.maxResultBytes);
      sink?.enqueue(chunk);
    };
  };
  leg
    .run(() => exchange(context.connections, request, leg, MAX_REFUSAL_BYTES, streamer))
    .then(
      (response) => (sink ? sink.close() : head.resolve(response)),
      (error: Error) => {
        // The SDK would wait out the timeout for an answer that can no longer come.
        if (sink) owner?.stop(error);
        sink?.error(error);
        head.reject(error);
      },
    );
  return head.promise;
}

function toResponse({ status, headers, stream, body }: Head): Response {
  const pairs = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]);
  const content = [204, 205, 304].includes(status) ? null : (stream ?? new Uint8Array(body.bytes()));
  return new Response(content, { status, headers: pairs });
}

/** The SDK's way out, on our connections: it adds the credentials, and knows whether a call's request was written. */
export function openFetch(
  config: McpToolConfig,
  context: Context,
  credentials: Credentials | undefined,
  calls: ReadonlyMap<string, Call>,
): Fetch {
  const headersOf = compileHeaders(config.headers);
  /** Where redirects led during discovery, so that a call is sent only once. */
  let settled: URL | undefined;

  return async (input, init = {}) => {
    const { [CALL_HEADER]: id, ...headers } = Object.fromEntries(new Headers(init.headers));
    const owner = id === undefined ? undefined : calls.get(id);
    if (id !== undefined && !owner) throw new Error('The call has ended.');
    const url = (owner && settled) ?? new URL(input);
    const request: HttpRequest = {
      origin: url.origin,
      path: url.pathname + url.search,
      method: init.method ?? 'GET',
      headers: { ...headersOf({ env: context.secrets.values }), ...headers },
      body: init.body as string | undefined,
    };
    const send = async (): Promise<Head> => {
      const leg = new Call({ timeoutMs: MAX_TOOL_TIMEOUT_MS, signal: init.signal ?? undefined }, owner);
      if (owner) owner.onStop = (reason) => leg.stop(reason);
      const head = await open(request, leg, context, owner);
      if (owner && provesNotApplied(head.status, config.notAppliedStatuses)) owner.maybeApplied = false;
      return head;
    };
    const head = await (credentials ? authorized(credentials, request, owner, send) : send());
    if (isSuccess(head.status) && request.method === 'POST') settled = url;
    if (isSuccess(head.status) || !owner) return toResponse(head);
    // The specification says 404, and many servers say 400.
    const isGone = head.status === 404 || (head.status === 400 && /session/i.test(bodyText(head)));
    throw isGone && headers['mcp-session-id'] ? new SessionExpired(refusal(head).error) : refusal(head);
  };
}
