import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Client, connectivityState, credentials, Metadata, status, type ServiceError } from '@grpc/grpc-js';
import { toolEffect, type GrpcToolConfig } from '#config';
import { compileJson, compileText } from '#templates';
import type { Adapter, Context } from '../adapter.js';
import type { Call } from '../call.js';
import { failed, tooLarge } from '../failure.js';
import type { HeaderMap } from '../http/exchange.js';
import { compileHeaders } from '../http/headers.js';
import { Rotating } from '../rotating.js';
import { loadMethod } from './proto.js';

/** The codes that match a 4xx other than 408 and 409, and that no library makes up after a call has run. */
const NOT_APPLIED = [
  status.INVALID_ARGUMENT,
  status.NOT_FOUND,
  status.PERMISSION_DENIED,
  status.FAILED_PRECONDITION,
  status.OUT_OF_RANGE,
  status.UNAUTHENTICATED,
];
const PERMANENT = [...NOT_APPLIED, status.ALREADY_EXISTS, status.UNIMPLEMENTED, status.DATA_LOSS];
/** Makes our limit an odd number, by which its error is told from a server's about the request. */
const LIMIT_MARK = 1021;

/** UNAVAILABLE does not say whether a call went out, so connecting is a step of its own. */
async function connect(client: Client, call: Call): Promise<void> {
  const channel = client.getChannel();
  for (let state; (state = channel.getConnectivityState(true)) !== connectivityState.READY;) {
    if (state === connectivityState.TRANSIENT_FAILURE) {
      throw failed('The server cannot be reached, or its TLS setup does not match.', true);
    }
    if (call.stopped) throw call.stopped;
    const from = state;
    await new Promise((changed) => channel.watchConnectivityState(from, Date.now() + call.remainingMs, changed));
  }
}

export function openGrpc(config: GrpcToolConfig, context: Context): Adapter<{ body: Buffer; headers: HeaderMap }> {
  const { dir, secrets, maxResultBytes } = context;
  const method = loadMethod(config, dir);
  const address = secrets.derive((env) => compileText(config.address).fill({ env }));
  const requestOf = compileJson(config.requestTemplate ?? '${payload?}').fill;
  const headersOf = compileHeaders(config.metadata);
  const isWrite = toolEffect(config) === 'write';
  const limit = maxResultBytes + LIMIT_MARK;
  const authority = config.caFile ? readFileSync(resolve(dir, config.caFile)) : null;
  const security = config.plaintext ? credentials.createInsecure() : credentials.createSsl(authority);
  const clients = new Rotating(
    (target) =>
      new Client(target, security, {
        'grpc.enable_retries': 0,
        'grpc.enable_http_proxy': 0,
        'grpc.use_local_subchannel_pool': 1,
        'grpc.max_reconnect_backoff_ms': 2000,
        'grpc.max_receive_message_length': limit,
      }),
    (client) => client.close(),
  );

  function translate({ code, details }: ServiceError, call: Call): Error {
    if (code === status.RESOURCE_EXHAUSTED && details.includes(` ${limit}`)) {
      // A unary method sends a message only when it has succeeded.
      call.succeeded = true;
      return tooLarge(maxResultBytes);
    }
    if (NOT_APPLIED.includes(code) || config.notAppliedStatuses?.includes(code)) call.maybeApplied = false;
    if (code === status.DEADLINE_EXCEEDED && call.remainingMs < 50) call.expire();
    return failed(`The service answered ${status[code]}: ${details}`, !PERMANENT.includes(code), {
      code: code === status.RESOURCE_EXHAUSTED ? 'RATE_LIMITED' : 'TOOL_FAILED',
      status: code,
    });
  }

  return {
    inputSchema: config.requestTemplate ? undefined : method.schema,
    fill: (scope) => ({ body: method.encode(requestOf(scope) ?? {}), headers: headersOf(scope) }),

    async send({ body, headers }, call) {
      const client = clients.get(address());
      const metadata = new Metadata();
      if (isWrite && call.options.token) metadata.set('idempotency-key', call.options.token);
      if (call.options.traceparent) metadata.set('traceparent', call.options.traceparent);
      for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
      await connect(client, call);
      call.commit();
      const answer = await new Promise<Buffer>((resolve, reject) => {
        const same = (bytes: Buffer): Buffer => bytes;
        const deadline = Date.now() + call.remainingMs;
        const pending = client.makeUnaryRequest(
          method.path,
          same,
          same,
          body,
          metadata,
          { deadline },
          (error, bytes) => (error ? reject(translate(error, call)) : resolve(bytes!)),
        );
        call.onStop = () => pending.cancel();
      });
      call.succeeded = true;
      return method.decode(answer);
    },

    close: () => clients.close(),
  };
}
