import { query } from '../api/client.js';
import { Store } from '../api/store.js';

export interface Place {
  page: string;
  params: Record<string, string | undefined>;
}

function read(): Place {
  const [, page, search] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash)!;
  return { page: page || 'overview', params: Object.fromEntries(new URLSearchParams(search)) };
}

/** Where the user is. It lives in the fragment, so every view has a link and none reaches a server's log. */
export const place = new Store(read());
addEventListener('hashchange', () => place.set(read()));

export function linkTo(page: string, params: Parameters<typeof query>[0] = {}): string {
  const search = query(params);
  return `#/${page}${search && '?'}${search}`;
}

export const go = (...to: Parameters<typeof linkTo>): void => location.assign(linkTo(...to));
