import { Document, type Element } from 'domhandler';
import { textContent } from 'domutils';
import { parseMarkup } from '../html/dom.js';
import { layOut } from '../html/layout.js';
import { toMarkdown, toText } from '../html/markdown.js';
import { readPage } from '../html/page.js';
import { encodeQueries } from '../html/queries.js';
import { typeOf, type Match } from './fields.js';
import type { Parsed } from './read.js';
import { select } from './select.js';
import type { FieldRule, Input } from './types.js';

/** A page with scripts and less text than this is taken for a shell that a script fills. */
const SHELL_LENGTH = 100;
const WAITING = /^(loading|please wait|.{0,60}\b(enable|requires?) javascript)|加载中|正在加载|启用\s?javascript/i;
const MAX_MATCHES = 1000;

function matchOf(element: Element, rule: FieldRule, base: string | undefined): Match {
  const { attribs } = element;
  if (rule.attribute) return { text: attribs[rule.attribute] ?? '', isData: true };
  const type = typeOf(rule);
  const declared = type === 'url' ? (attribs.href ?? attribs.src) : type === 'date' ? attribs.datetime : undefined;
  const value = declared ?? attribs.content;
  if (value !== undefined) return { text: value, isData: true };
  const { blocks } = layOut(new Document([element]));
  if (rule.name === 'text') return { text: toText(blocks), markdown: toMarkdown(blocks, base) };
  // A rule may well point at something that is not shown.
  return { text: toText(blocks) || textContent(element) };
}

export function readHtml(html: string, encoding: string, { url, clock }: Input): Parsed {
  const document = parseMarkup(html);
  encodeQueries(document, encoding);
  const { content, base, locale, hasScripts, note } = readPage(document, url, clock);
  const isShell = hasScripts && content.text.length < SHELL_LENGTH && WAITING.test(content.text);
  return {
    content: isShell ? { ...content, text: '', markdown: '' } : content,
    base,
    locale,
    hasScripts,
    note,
    pageText: () => (isShell ? '' : toText(layOut(document).blocks)),
    find: (selector, rule) =>
      select(selector, document)
        .slice(0, MAX_MATCHES)
        .map((found) => (typeof found === 'string' ? { text: found } : matchOf(found, rule, base))),
  };
}
