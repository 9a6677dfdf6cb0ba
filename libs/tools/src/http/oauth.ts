import type { AuthConfig } from '#config';
import { valueAt } from '#json';
import { compileText } from '#templates';
import type { Context } from '../adapter.js';
import { runLimited } from '../call.js';
import { errorOf, failed, Failure } from '../failure.js';
import { tryParse } from '../values.js';
import { CONTENT_TYPES, encodeForm } from './body.js';
import { exchange, isSuccess, type HeaderMap, type HttpRequest } from './exchange.js';
import { basicHeader, NOT_IN_HEADER } from './headers.js';
import { bodyText, refusal } from './response.js';
import { compileBase } from './url.js';

const TOKEN_TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 64 * 1024;
const RENEW_EARLY_MS = 30_000;

function compileTokenRequest(auth: AuthConfig, { secrets }: Context): () => HttpRequest {
  const base = compileBase(auth.tokenUrl!, secrets);
  return secrets.derive((env) => {
    const fields: HeaderMap = { grant_type: 'client_credentials' };
    const headers: HeaderMap = { accept: CONTENT_TYPES.json, 'content-type': CONTENT_TYPES.form };
    for (const name of ['scope', 'audience'] as const) {
      if (auth[name]) fields[name] = compileText(auth[name]).fill({ env });
    }
    const id = compileText(auth.clientId!).fill({ env });
    const secret = env[auth.clientSecretEnv!]!;
    if (auth.clientAuth === 'body') Object.assign(fields, { client_id: id, client_secret: secret });
    else {
      headers.authorization = basicHeader(encodeURIComponent(id), encodeURIComponent(secret));
      secrets.hide(auth, [headers.authorization.slice('Basic '.length)]);
    }
    return { ...base(), method: 'POST', headers, body: encodeForm(fields) };
  });
}

/** The client-credentials grant. Calls that need a token at the same time share one request for it. */
export class OAuthClient {
  private readonly request: () => HttpRequest;
  private token?: { header: string; renewAt: number; request: HttpRequest };
  private pending?: Promise<string>;

  constructor(
    auth: AuthConfig,
    private readonly context: Context,
  ) {
    this.request = compileTokenRequest(auth, context);
  }

  header(): string | Promise<string> {
    const request = this.request();
    if (this.token?.request === request && performance.now() < this.token.renewAt) return this.token.header;
    return (this.pending ??= this.fetch(request)
      .catch((thrown: unknown) => Promise.reject(new Failure({ ...errorOf(thrown), stage: 'auth' })))
      .finally(() => (this.pending = undefined)));
  }

  reject(header: string): void {
    if (this.token?.header === header) this.token = undefined;
  }

  private async fetch(request: HttpRequest): Promise<string> {
    const response = await runLimited({ timeoutMs: TOKEN_TIMEOUT_MS }, (call) =>
      exchange(this.context.connections, request, call, MAX_ANSWER_BYTES),
    );
    if (!isSuccess(response.status)) throw refusal(response, 'The token endpoint');
    const answer = tryParse(bodyText(response));
    const token = valueAt(answer, ['access_token']);
    if (typeof token !== 'string' || token === '' || NOT_IN_HEADER.test(token)) {
      throw failed('The token endpoint answered without a usable access_token.', false);
    }
    this.context.secrets.hide(this, [token]);
    const lifeMs = Number(valueAt(answer, ['expires_in']) ?? Infinity) * 1000;
    const renewAt = performance.now() + Math.max(lifeMs / 2, lifeMs - RENEW_EARLY_MS);
    this.token = { header: `Bearer ${token}`, renewAt, request };
    return this.token.header;
  }
}
