import { parseExact } from './json.js';
import { Store } from './store.js';

const KEY_ITEM = 'reach.key.v1';

/** The key lasts as long as the tab. */
export const session = new Store<{ key?: string; refusal?: string }>({
  key: sessionStorage.getItem(KEY_ITEM) ?? undefined,
});

export function signIn(key: string): void {
  sessionStorage.setItem(KEY_ITEM, key);
  session.set({ key });
}

export function signOut(refusal?: string): void {
  sessionStorage.removeItem(KEY_ITEM);
  session.set({ refusal });
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly problems: string[] = [],
  ) {
    super(detail);
  }
}

export interface Call {
  method?: 'GET' | 'POST' | 'PUT';
  body?: unknown;
  ifMatch?: string;
  signal?: AbortSignal;
}

/** Paths are relative to /v1, and that to the page, so that a proxy may serve the gateway under a prefix. */
export async function request(path: string, { method, body, ifMatch, signal }: Call = {}): Promise<Response> {
  const { key } = session.value;
  const response = await fetch(`v1/${path}`, {
    method,
    signal,
    cache: 'no-store',
    headers: { authorization: `Bearer ${key}`, ...(ifMatch && { 'if-match': ifMatch }) },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch(() => Promise.reject(new ApiError(0, 'The gateway does not answer.')));
  if (response.ok) return response;
  if (response.status === 401 && key === session.value.key) signOut('That key is unknown or has been revoked.');
  const problem = (await response.json().catch(() => ({}))) as { detail?: string; problems?: string[] };
  throw new ApiError(response.status, problem.detail ?? `The answer was ${response.status}.`, problem.problems);
}

export async function call<T>(path: string, options?: Call): Promise<T> {
  return parseExact(await (await request(path, options)).text()) as T;
}

export const post = <T>(path: string, body: unknown = {}): Promise<T> => call<T>(path, { method: 'POST', body });

export function query(fields: Record<string, string | number | undefined>): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== '');
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}
