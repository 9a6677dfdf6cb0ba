import { failed } from '../failure.js';
import type { Redactor } from '../secrets/redactor.js';
import type { HttpRequest, HttpResponse } from './exchange.js';

const REDIRECTS = [301, 302, 303, 307, 308];

export const isRedirect = ({ status, headers }: HttpResponse): boolean =>
  REDIRECTS.includes(status) && typeof headers.location === 'string';

/** The request that follows a read's redirect. Any header or body may be a credential, so another origin gets none. */
export function redirected(request: HttpRequest, { status, headers }: HttpResponse, redactor: Redactor): HttpRequest {
  const refuse = (why: string): Error => failed(`A redirect was not followed: ${why}.`, false, { status });
  const location = headers.location as string;
  const from = request.origin + request.path;
  if (!URL.canParse(location, from)) throw refuse('its Location is not a URL');
  const { origin, pathname, search, protocol, href } = new URL(location, from);
  if (protocol !== 'https:' && !request.origin.startsWith(protocol)) throw refuse(`it leads to ${protocol}`);

  const keepsMethod = status >= 307 || request.method === 'HEAD';
  const next = { origin, path: pathname + search, method: keepsMethod ? request.method : 'GET' };
  const body = keepsMethod ? request.body : undefined;
  if (origin === request.origin) return { ...next, headers: request.headers, body };
  if (body !== undefined) throw refuse('it would send the body to another origin');
  if (redactor.finds(href)) throw refuse('it would put a secret in a URL of another origin');
  return { ...next, headers: { accept: request.headers.accept ?? '*/*' } };
}
