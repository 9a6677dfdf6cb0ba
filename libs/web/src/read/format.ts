import { isUtf8 } from 'node:buffer';
import { MIMEType } from 'node:util';
import { decodeBuffer, getEncoding } from 'encoding-sniffer';
import type { Format } from './types.js';

const SIGNATURES: [RegExp, Format][] = [
  [/^%PDF-/, 'pdf'],
  [/^(\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP)/s, 'image'],
  // eslint-disable-next-line no-control-regex -- these are the first bytes of the formats
  [/^(ID3[\x02-\x04]|OggS\0|fLaC|RIFF.{4}WAVE|.{4}ftypM4A)/s, 'audio'],
];
/** Pages put long comments and scripts before their charset, and browsers still honour it. */
const SNIFFED_BYTES = 16_384;

export function mediaTypeOf(contentType = ''): { essence: string; charset?: string } {
  try {
    const { essence, params } = new MIMEType(contentType);
    return { essence, charset: params.get('charset') ?? undefined };
  } catch {
    return { essence: '' };
  }
}

/** Servers mislabel files, so the bytes have the first word. Only known images go to OCR. */
export function binaryFormat(bytes: Buffer, essence: string): Format | undefined {
  const start = bytes.toString('latin1', 0, 16);
  return (
    SIGNATURES.find(([pattern]) => pattern.test(start))?.[1] ?? (essence.startsWith('audio/') ? 'audio' : undefined)
  );
}

export function decode(bytes: Buffer, charset: string | undefined): { text: string; encoding: string } {
  const options = {
    transportLayerEncodingLabel: charset,
    defaultEncoding: isUtf8(bytes) ? 'utf-8' : undeclaredEncoding(bytes),
    maxBytes: SNIFFED_BYTES,
  };
  const encoding = getEncoding(bytes, options);
  return { text: decodeBuffer(bytes, { userEncoding: encoding }), encoding };
}

/** Chinese text has its high bytes in runs, where a Western language has them one by one. */
function undeclaredEncoding(bytes: Buffer): string {
  const text = bytes.toString('latin1');
  if (bytes.toString().split('\ufffd', 4).length < 3 && /[\xc2-\xef][\x80-\xbf]/.test(text)) return 'utf-8';
  const [inRuns, all] = [/[\x80-\xff]{4}/g, /[\x80-\xff]/g].map(
    (pattern) => text.length - text.replace(pattern, '').length,
  );
  return inRuns! > all! / 2 ? 'gb18030' : 'windows-1252';
}

export function textFormat(text: string, essence: string): Format {
  const start = text.slice(0, 2048).trimStart();
  const root = start.startsWith('<') ? /<([a-z][\w:]*)/i.exec(start.replace(/<!--.*?-->/gs, ''))?.[1] : undefined;
  if (root === 'urlset' || root === 'sitemapindex') return 'sitemap';
  if (root === 'rss' || root === 'feed' || root === 'rdf:RDF') return 'feed';
  if (/^[[{]/.test(start) && (essence.endsWith('json') || isJson(text))) {
    return /"version"\s*:\s*"https:[\\/]+jsonfeed\.org/.test(start) ? 'feed' : 'json';
  }
  return /html|xml/.test(essence) || (start.startsWith('<') && essence !== 'text/plain') ? 'html' : 'text';
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
