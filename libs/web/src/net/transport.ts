import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { Agent } from 'undici';
import { messageOf } from '#support';
import { WebError } from '../error.js';
import { parseRanges, refusedKind } from './address.js';
import type { NetOptions } from './options.js';

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

export interface Answer {
  url: string;
  status: number;
  headers: Record<string, string | undefined>;
  bytes: Buffer;
}

const UNPACK = new Map([
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);
const ACCEPT = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';

const refusal = (host: string, kind: string): WebError =>
  new WebError('ADDRESS_REFUSED', `${host} is not a public address (${kind}), and is not on the allow-list.`);

/** One GET at a time over pooled connections, to permitted addresses only, within limits of size and time. */
export class Transport {
  private readonly allowed;
  private readonly agent: Agent;

  constructor(
    private readonly options: NetOptions,
    resolve: Resolver = (hostname) => lookup(hostname, { all: true }),
  ) {
    this.allowed = parseRanges(options.allowAddresses);
    // The socket connects to the very addresses that were checked, so a second answer from DNS cannot differ.
    const guarded: LookupFunction = (hostname, _options, done) => {
      resolve(hostname).then(
        (found) => {
          const permitted = found.filter(({ address }) => !refusedKind(address, this.allowed));
          done(permitted.length > 0 ? null : refusal(hostname, refusedKind(found[0]?.address ?? '')!), permitted);
        },
        (error: Error) => done(error, []),
      );
    };
    this.agent = new Agent({ connect: { lookup: guarded, autoSelectFamily: true, timeout: options.requestTimeoutMs } });
  }

  /** Sockets look up no literal address. The URL parser has already put each spelling of one into its usual form. */
  checkLiteral({ hostname }: URL): void {
    const literal = hostname.replace(/^\[|\]$/g, '');
    const kind = isIP(literal) ? refusedKind(literal, this.allowed) : undefined;
    if (kind) throw refusal(hostname, kind);
  }

  async get(url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<Answer> {
    this.checkLiteral(url);
    const { requestTimeoutMs, userAgent } = this.options;
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, requestTimeoutMs);
    signal.addEventListener('abort', end);
    try {
      signal.throwIfAborted();
      const own = { 'user-agent': userAgent, accept: ACCEPT, 'accept-encoding': 'gzip, br' };
      return await this.exchange(url, { ...own, ...headers }, ending.signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof WebError) throw error;
      const details = { retryable: true };
      if (ending.signal.aborted)
        throw new WebError('TIMEOUT', `${url.host} took over ${requestTimeoutMs} ms.`, details);
      const cause = messageOf((error as AggregateError).errors?.[0] ?? error);
      throw new WebError('TOOL_FAILED', `${url.host} could not be reached: ${cause}`, details);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
    }
  }

  private async exchange(url: URL, sent: Record<string, string>, signal: AbortSignal): Promise<Answer> {
    const { maxBytes } = this.options;
    const path = url.pathname + url.search;
    const response = await this.agent.request({ origin: url.origin, path, method: 'GET', headers: sent, signal });
    const { statusCode: status, body } = response;
    const headers = Object.fromEntries(
      Object.entries(response.headers).map(([name, value]) => [name, [value].flat()[0]]),
    );
    if (status >= 300) {
      await body.dump();
      return { url: url.href, status, headers, bytes: Buffer.alloc(0) };
    }
    const tooLarge = (): WebError => new WebError('PAGE_TOO_LARGE', `The page is larger than ${maxBytes} bytes.`);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      if (Math.max((size += chunk.length), Number(headers['content-length'] ?? 0)) > maxBytes) throw tooLarge();
      chunks.push(chunk);
    }
    const packed = Buffer.concat(chunks);
    const unpack = size > 0 ? UNPACK.get(headers['content-encoding']?.toLowerCase() ?? '') : undefined;
    const bytes = await unpack?.(packed, { maxOutputLength: maxBytes }).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
      throw new WebError('UNREADABLE', `The page could not be decompressed: ${error.message}`);
    });
    return { url: url.href, status, headers, bytes: bytes ?? packed };
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }
}
