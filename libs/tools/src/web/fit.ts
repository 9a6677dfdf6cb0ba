import type { Content } from '#web';

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function shortened<T extends string | unknown[]>(value: T, maxBytes: number): T {
  let kept = value;
  for (let bytes; kept.length > 0 && (bytes = bytesOf(kept)) > maxBytes;) {
    kept = kept.slice(0, Math.floor((0.98 * kept.length * maxBytes) / bytes)) as T;
  }
  return kept;
}

/** A long page is cut to fit a result, and says so: an agent has no way to ask a site for less. */
export function fit<T extends Pick<Content, 'text' | 'markdown'> & Partial<Content>>(
  page: T,
  maxBytes: number,
): T & { truncated?: true } {
  if (bytesOf(page) <= maxBytes * 0.95) return page;
  const [text, markdown] = [page.text, page.markdown].map((own) => shortened(own, maxBytes * 0.35));
  return { ...page, text, markdown, links: page.links && shortened(page.links, maxBytes * 0.15), truncated: true };
}
