import type { ReachError } from '#events';

export type WebErrorCode =
  | 'ADDRESS_REFUSED'
  | 'INVALID_ARGUMENTS'
  | 'NOT_INSTALLED'
  | 'PAGE_TOO_LARGE'
  | 'RATE_LIMITED'
  | 'ROBOTS_DISALLOWED'
  | 'TIMEOUT'
  | 'TOO_MANY_REDIRECTS'
  | 'TOOL_FAILED'
  | 'UNREADABLE';

export type WebErrorDetails = Partial<Pick<ReachError, 'retryable' | 'status' | 'retryAfterMs' | 'field'>>;

/** Why a page could not be fetched or read. Permanent unless its details say otherwise. */
export class WebError extends Error {
  override readonly name = 'WebError';

  constructor(
    readonly code: WebErrorCode,
    message: string,
    readonly details: WebErrorDetails = {},
  ) {
    super(message);
  }
}

/** A worker's answer. An error's class does not survive the way between threads. */
export type Outcome<Value> = { value: Value } | { code: WebErrorCode; message: string };

/** Loads a package that may not be installed. */
export async function optional<T>(loading: Promise<T>, purpose: string, name: string): Promise<T> {
  try {
    return await loading;
  } catch (error) {
    if (!/MODULE_NOT_FOUND$/.test(String((error as NodeJS.ErrnoException).code))) throw error;
    throw new WebError('NOT_INSTALLED', `${purpose} needs ${name}. Run: npm install ${name}`);
  }
}
