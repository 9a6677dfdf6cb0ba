import type { Document } from 'domhandler';
import { findAll, textContent } from 'domutils';
import { isJsonObject, type JsonObject } from '#json';
import { squeeze } from './dom.js';

/** What a page says about itself. Each list is best first. */
export interface Metadata {
  titles: string[];
  authors: string[];
  times: string[];
  tags: string[];
  base?: string;
  /** Language tags, as they are written. */
  languages: string[];
  anchors: { href: string; text: string; nofollow: boolean }[];
  hasScripts: boolean;
}

const HEAD_TAGS = new Set(['html', 'title', 'meta', 'base', 'script', 'time', 'a', 'link']);
const TIME_NAMES = ['article:published_time', 'datepublished', 'pubdate', 'publishdate', 'dc.date', 'date'];

function linkedArticles(json: string): JsonObject[] {
  try {
    return [JSON.parse(json) as unknown]
      .flat()
      .flatMap((item) => (isJsonObject(item) ? (item['@graph'] ?? item) : []))
      .filter(isJsonObject)
      .filter((item) => /Article|Posting|Report/.test(String(item['@type'])));
  } catch {
    return [];
  }
}

const texts = (...values: unknown[]): string[] =>
  values
    .flat(2)
    .map((value) => (isJsonObject(value) ? value.name : value))
    .flatMap((value) => (typeof value === 'string' && squeeze(value)) || []);

export function metadataOf(document: Document): Metadata {
  const meta = new Map<string, string[]>();
  const note = (name: string, value = ''): unknown => meta.get(name)?.push(value) ?? meta.set(name, [value]);
  const linked: JsonObject[] = [];
  const anchors: Metadata['anchors'] = [];
  let hasScripts = false;
  for (const element of findAll(({ name }) => HEAD_TAGS.has(name), document.children)) {
    const { name, attribs } = element;
    const { href, rel = '', type = '' } = attribs;
    if (name === 'meta')
      note(
        (attribs.property ?? attribs.name ?? attribs.itemprop ?? attribs['http-equiv'] ?? '').toLowerCase(),
        attribs.content,
      );
    else if (name === 'html') note('<html>', attribs.lang ?? attribs['xml:lang']);
    else if (name === 'title') note('<title>', textContent(element));
    else if (name === 'time') note('<time>', attribs.datetime ?? textContent(element));
    else if (name === 'base' && href) note('<base>', href);
    else if (name === 'script' && type.includes('ld+json'))
      linked.push(...linkedArticles(textContent(element)).slice(0, 1));
    else if (name === 'script') hasScripts = true;
    else if (href && (name === 'a' || /(rss|atom)\+xml/.test(type))) {
      const text = squeeze(textContent(element)).slice(0, 200);
      anchors.push({ href, text, nofollow: /nofollow|sponsored|ugc/.test(rel) });
      if (rel === 'author' || rel === 'tag') note(`<${rel}>`, text);
    }
  }
  const named = (...names: string[]): string[] => names.flatMap((name) => meta.get(name) ?? []);
  const [article] = linked;
  const keywords = [named('article:tag'), article?.keywords, named('keywords'), named('<tag>')];
  const tags = keywords.map((list) => texts(list)).find(({ length }) => length > 0) ?? [];
  return {
    titles: texts(named('og:title'), article?.headline, named('twitter:title'), named('<title>').slice(0, 1)),
    authors: texts(article?.author, named('author', 'article:author', 'dc.creator', '<author>')).filter(
      (author) => !/^https?:/.test(author),
    ),
    times: texts(article?.datePublished, named(...TIME_NAMES), named('<time>').slice(0, 1)),
    tags: [...new Set(texts(tags.flatMap((list) => list.split(/[,，;；、]/))))].slice(0, 50),
    base: named('<base>')[0],
    languages: texts(named('<html>', 'og:locale', 'content-language')).slice(0, 3),
    anchors,
    hasScripts,
  };
}
