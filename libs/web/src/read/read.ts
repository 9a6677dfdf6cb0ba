import { gunzipSync } from 'node:zlib';
import { WebError } from '../error.js';
import { clockFor } from './dates.js';
import { fill, missingRules, OWN_NAMES, type Match } from './fields.js';
import { binaryFormat, decode, mediaTypeOf, textFormat } from './format.js';
import { readHtml } from './html.js';
import { readJson } from './json.js';
import { recognise } from './ocr.js';
import { plainContent } from './text.js';
import {
  MAX_INPUT_BYTES,
  NO_CONTENT,
  type Content,
  type FieldRule,
  type Format,
  type Input,
  type Reading,
} from './types.js';

/** What automatic extraction found, and how rules find more. */
export interface Parsed {
  content: Content;
  by?: string;
  base?: string;
  locale?: string;
  hasScripts?: boolean;
  note?: string;
  pageText?(): string;
  find?(selector: string, rule: FieldRule): Match[];
}

const MAX_SOURCE_LENGTH = 2 ** 20;

function unpacked({ buffer, byteOffset, byteLength }: Uint8Array, maxBytes = MAX_INPUT_BYTES): Buffer {
  const bytes = Buffer.from(buffer, byteOffset, byteLength);
  try {
    return bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes, { maxOutputLength: maxBytes }) : bytes;
  } catch (error) {
    if (!(error instanceof RangeError) && (error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE') throw error;
    throw new WebError('PAGE_TOO_LARGE', `It unpacks to more than ${maxBytes} bytes.`);
  }
}

/** Resolved links can dwarf their page. A list is refused whole, as a crawl would not notice missing entries. */
function checkGrowth({ format, markdown, links }: Reading, inputBytes: number): void {
  if (format !== 'html' && format !== 'feed' && format !== 'sitemap') return;
  const most = 16 * 2 ** 20 + 4 * inputBytes;
  if (links.reduce((length, { url }) => length + url.length, markdown.length) <= most) return;
  throw new WebError('PAGE_TOO_LARGE', `Its links and Markdown come to more than ${most} characters.`);
}

async function parse(format: Format, text: string, encoding: string, input: Input): Promise<Parsed> {
  const { bytes, ocrLanguages } = input;
  switch (format) {
    case 'html':
      return readHtml(text, encoding, input);
    case 'json':
      return readJson(text);
    case 'feed':
      return { content: (await import('./feed.js')).readFeed(text, input) };
    case 'sitemap':
      return { content: (await import('./feed.js')).readSitemap(text, input) };
    case 'pdf': {
      const { content, scans } = await (await import('./pdf.js')).readPdf(input);
      if (scans === 0) return { content };
      return ocrLanguages ? { content, by: 'ocr' } : { content, note: `Pages without text: ${scans}. OCR is off.` };
    }
    case 'image':
      if (!ocrLanguages) return { content: NO_CONTENT, note: 'This is an image, and OCR is off.' };
      return { content: plainContent(await recognise(bytes, ocrLanguages)), by: 'ocr' };
    case 'audio':
      return { content: NO_CONTENT };
    case 'text':
      if (text.includes('\0')) throw new WebError('UNREADABLE', 'It is not text, a PDF, an image or audio.');
      return { content: plainContent(text) };
  }
}

/** Reads bytes on the calling thread: each rule's selectors in order, then automatic extraction. */
export async function read(given: Input): Promise<Reading> {
  const bytes = unpacked(given.bytes, given.maxBytes);
  const input = { ...given, bytes };
  const { essence, charset } = mediaTypeOf(input.contentType);
  const binary = binaryFormat(bytes, essence);
  const { text, encoding } = binary ? { text: '', encoding: 'utf-8' } : decode(bytes, charset);
  const format = binary ?? textFormat(text, essence);
  const {
    content,
    by = 'automatic',
    base = input.url,
    locale,
    hasScripts,
    note,
    find,
    pageText,
  } = await parse(format, text, encoding, input);
  const foundBy = Object.fromEntries(OWN_NAMES.filter((name) => content[name]?.length).map((name) => [name, by]));
  const reading: Reading = { ...content, format, fields: {}, foundBy, hasScripts, notes: note ? [note] : [] };
  const clock = clockFor(content.title, input.clock, locale);
  for (const rule of input.rules ?? []) {
    rule.selectors?.some((selector, at) =>
      fill(reading, rule, find?.(selector, rule) ?? [], { by: `rule ${at + 1}`, clock, base }),
    );
  }
  checkGrowth(reading, bytes.length);
  if ((input.keepSource && format === 'html') || missingRules(reading, input.rules).length > 0) {
    reading.evidence = { clock, pageText: pageText?.(), source: text.slice(0, MAX_SOURCE_LENGTH) || undefined };
  }
  return reading;
}
