import { digest } from '#json';
import type { HotState } from '#state';
import { WebError } from '../error.js';
import { webUrl } from '../url.js';
import type { Answer } from './transport.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** How long past its turn a redirect is kept for whoever comes back for it. */
const GRACE_MS = 600_000;

/**
 * Follows redirects. One whose turn cannot be waited for is remembered, and the next try goes on from it on any
 * replica: starting again would use up the site's turn each time.
 */
export class Redirects {
  constructor(
    private readonly hot: HotState,
    private readonly most: number,
  ) {}

  /** `asker` tells apart those whom a site may send to different places. */
  async follow(first: string, asker: string, get: (url: URL, hop: number) => Promise<Answer>): Promise<Answer> {
    const key = `web:redirect:${digest(first, asker)}`;
    const [kept] = await this.hot.get([key]);
    let [next, hop] = kept ? (JSON.parse(kept) as [string, number]) : [first, 0];
    let keptMs = 0;
    try {
      for (; hop <= this.most; hop++) {
        const answer = await get(new URL(next), hop);
        const target = targetOf(answer);
        if (!target) return answer;
        next = target;
      }
      throw new WebError('TOO_MANY_REDIRECTS', `${first} redirects more than ${this.most} times.`);
    } catch (error) {
      if (hop > 0 && error instanceof WebError && error.code === 'RATE_LIMITED') {
        keptMs = error.details.retryAfterMs! + GRACE_MS;
        // Another site's limit is no reason for the first one's other pages to wait.
        if (new URL(next).host !== new URL(first).host) error.details.field = 'url';
      }
      throw error;
    } finally {
      if (keptMs > 0) await this.hot.set([{ key, value: JSON.stringify([next, hop]), ttlMs: keptMs }]);
      else if (kept) await this.hot.delete([key]);
    }
  }
}

function targetOf({ url, status, headers: { location } }: Answer): string | undefined {
  if (!REDIRECTS.has(status) || !location) return undefined;
  // A header arrives as Latin-1, but sites put UTF-8 in this one.
  const target = webUrl(Buffer.from(location, 'latin1').toString(), url);
  if (!target) throw new WebError('ADDRESS_REFUSED', `${url} redirects to something that is no plain http(s) URL.`);
  return target;
}
