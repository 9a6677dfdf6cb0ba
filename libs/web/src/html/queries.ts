// The first import adds Chinese, Japanese and Korean encodings to the second.
import '@exodus/bytes/encoding.js';
import { percentEncodeAfterEncoding } from '@exodus/bytes/whatwg.js';
import type { Document } from 'domhandler';
import { findAll } from 'domutils';

/** A browser sends a link's query in the page's own encoding, and a site in GBK understands no other. */
export function encodeQueries(document: Document, encoding: string): void {
  if (/^(utf-|replacement)/i.test(encoding)) return;
  for (const { attribs } of findAll((element) => 'href' in element.attribs, document.children)) {
    attribs.href = attribs.href!.replace(/\?[^#]*/, (query) =>
      query.replace(/\P{ASCII}+/gu, (text) => percentEncodeAfterEncoding(encoding, text, ' "#\'<>')),
    );
  }
}
