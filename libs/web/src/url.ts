const MAX_URL_LENGTH = 2048;

/** The absolute http(s) URL without its fragment, or undefined for anything else, such as one with a password. */
export function webUrl(reference: string, base?: string): string | undefined {
  const url = URL.parse(reference, base);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  url.hash = '';
  return url.href.length <= MAX_URL_LENGTH ? url.href : undefined;
}

export const isWithin = (hostname: string, domain: string): boolean =>
  hostname === domain || hostname.endsWith(`.${domain}`);
