import type { Document } from 'domhandler';
import { clockFor, readDate, type Clock } from '../read/dates.js';
import { localeOf } from '../read/locale.js';
import type { Content, Link } from '../read/types.js';
import { webUrl } from '../url.js';
import { articleBlocks, DATELINE } from './article.js';
import { findHeadline } from './headline.js';
import { layOut, type Block } from './layout.js';
import { toMarkdown, toText } from './markdown.js';
import { metadataOf, type Metadata } from './metadata.js';
import { pricesBeside } from './prices.js';

const BYLINE =
  /^[Bb]y:? (\p{Lu}[\p{L}.'’-]*(?: \p{Lu}[\p{L}.'’-]*){1,3})|(?:作者|记者)\s?[:：]\s?([^\s|，,）)]{2,20})/u;
/** How many blocks after the headline may be its byline. */
const BYLINE_BLOCKS = 8;
const MAX_LINKS = 50_000;
/** Of all URLs and texts together. A long `<base>` makes each far longer than it is in the page. */
const MAX_LINKS_LENGTH = 8 * 2 ** 20;

function linksOf(
  anchors: Metadata['anchors'],
  blocks: readonly Block[],
  base: string | undefined,
): { links: Link[]; note?: string } {
  const inText = new Set(blocks.flatMap(({ runs }) => runs.flatMap(({ href }) => href ?? [])));
  const links = new Map<string, Link>();
  let length = 0;
  for (const { href, text, nofollow } of anchors) {
    const url = href.startsWith('#') ? undefined : webUrl(href, base);
    if (!url) continue;
    if (!links.has(url)) length += url.length + text.length;
    if (length > MAX_LINKS_LENGTH || (links.size === MAX_LINKS && !links.has(url))) {
      return { links: [...links.values()], note: `Only the first ${links.size} links are listed.` };
    }
    const link = links.get(url) ?? { url, text };
    links.set(url, link);
    link.text ||= text;
    if (nofollow) link.nofollow = true;
    if (inText.has(href)) link.inText = true;
  }
  return { links: [...links.values()] };
}

/** Automatic extraction. `base` is what the page's links resolve against. */
export function readPage(
  document: Document,
  url: string | undefined,
  clock: Clock,
): { content: Content; base?: string; locale?: string; hasScripts: boolean; note?: string } {
  const { titles, authors, times, tags, anchors, hasScripts, ...metadata } = metadataOf(document);
  const base = (metadata.base && webUrl(metadata.base, url)) || url;
  const layout = layOut(document);
  const headline = findHeadline(layout.blocks, titles);
  const blocks = articleBlocks(layout, headline);
  const bylines = (headline < 0 ? [] : layout.blocks.slice(headline + 1, headline + 1 + BYLINE_BLOCKS))
    .map(({ text }) => text)
    .filter((text) => text.length < 120);
  const title = layout.blocks[headline]?.text ?? titles[0] ?? null;
  const locale = localeOf(...metadata.languages, clock.locale);
  let publishedAt: string | undefined;
  for (const time of [...times, ...bylines.filter((text) => DATELINE.test(text))])
    publishedAt ??= readDate(time, clockFor(title, clock, locale));
  const byline = bylines.map((text) => BYLINE.exec(text)).find(Boolean);
  const { links, note } = linksOf(anchors, blocks, base);
  const content = {
    title,
    author: authors[0] ?? byline?.[1] ?? byline?.[2] ?? null,
    publishedAt: publishedAt ?? null,
    tags,
    prices: pricesBeside(layout.blocks, headline, blocks),
    text: toText(blocks),
    markdown: toMarkdown(blocks, base),
    links,
  };
  return { content, base, locale, hasScripts, note };
}
