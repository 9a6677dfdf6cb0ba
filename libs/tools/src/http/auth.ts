import type { AuthConfig } from '#config';
import { compileText } from '#templates';
import type { Context } from '../adapter.js';
import type { Call } from '../call.js';
import type { HttpRequest } from './exchange.js';
import { basicHeader, compileHeaders } from './headers.js';
import { OAuthClient } from './oauth.js';

/** Supplies the Authorization header. */
export interface Credentials {
  header(): string | Promise<string>;
  /** Present where a header that was refused can be replaced. */
  reject?(header: string): void;
}

export function openCredentials(auth: AuthConfig | undefined, context: Context): Credentials | undefined {
  const { secrets } = context;
  switch (auth?.type) {
    case 'bearer': {
      const fill = compileHeaders({ authorization: `Bearer \${env.${auth.tokenEnv}}` });
      return { header: secrets.derive((env) => fill({ env }).authorization!) };
    }
    case 'basic':
      return {
        header: secrets.derive((env) => {
          const header = basicHeader(compileText(auth.username!).fill({ env }), env[auth.passwordEnv!]!);
          secrets.hide(auth, [header.slice('Basic '.length)]);
          return header;
        }),
      };
    case 'oauth2':
      return new OAuthClient(auth, context);
    default:
      return undefined;
  }
}

/** Puts the header on the request and sends it. A 401 proves that nothing happened, so a new token gets one more try. */
export async function authorized<Response extends { status: number }>(
  credentials: Credentials,
  request: HttpRequest,
  call: Call | undefined,
  send: () => Promise<Response>,
): Promise<Response> {
  for (let renewed = false; ; renewed = true) {
    if (call) call.stage = 'auth';
    const header = (request.headers.authorization = await credentials.header());
    if (call) call.stage = 'connect';
    const response = await send();
    if (response.status !== 401 || !credentials.reject || renewed) return response;
    credentials.reject(header);
  }
}
