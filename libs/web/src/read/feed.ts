import { getElementsByTagName, textContent } from 'domutils';
import { parseFeed } from 'feedsmith';
import { parseMarkup, squeeze } from '../html/dom.js';
import { layOut } from '../html/layout.js';
import { escapeMarkdown, markdownLink, toMarkdown, toText } from '../html/markdown.js';
import { webUrl } from '../url.js';
import { clockFor, readDate } from './dates.js';
import { NO_CONTENT, type Content, type Input, type Link } from './types.js';

interface Item {
  title?: string;
  href?: string;
  time?: string;
  html?: string;
  text?: string;
}

/** An RSS item needs no link if its guid is one. */
const permalinkOf = ({ value = '', isPermaLink = true } = {}): string | undefined =>
  isPermaLink ? webUrl(value) : undefined;

function itemsOf(text: string): { title?: string; items: Item[] } {
  const { format, feed } = parseFeed(text);
  if (format === 'atom') {
    const items = (feed.entries ?? []).map(({ title, links, published, updated, summary, content }) => ({
      title: title?.value,
      href: links?.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
      time: updated ?? published,
      html: (summary ?? content)?.value,
    }));
    return { title: feed.title?.value, items };
  }
  if (format === 'json') {
    const items = (feed.items ?? []).map((item) => ({
      title: item.title,
      href: item.url,
      time: item.date_modified ?? item.date_published,
      html: item.content_html,
      text: item.summary ?? item.content_text,
    }));
    return { title: feed.title, items };
  }
  const items = (feed.items ?? []).map((item) => ({
    title: item.title,
    href: item.link ?? ('guid' in item ? permalinkOf(item.guid) : undefined),
    time: ('pubDate' in item ? item.pubDate : undefined) ?? item.dc?.dates?.[0],
    html: item.description,
  }));
  return { title: feed.title, items };
}

function linkOf({ href, title = '', time }: Item, { url: base, clock }: Input): Link | undefined {
  const url = href && webUrl(href, base);
  return url ? { url, text: squeeze(title), inText: true, at: time && readDate(time, clock) } : undefined;
}

/** RSS, Atom, RDF and JSON Feed. */
export function readFeed(source: string, input: Input): Content {
  const { title = null, items } = itemsOf(source);
  const clock = clockFor(title, input.clock);
  const parts = items.map((item) => {
    const link = linkOf(item, { ...input, clock });
    const html = item.text?.replaceAll('&', '&amp;').replaceAll('<', '&lt;') ?? item.html ?? '';
    const { blocks } = layOut(parseMarkup(html));
    const name = squeeze(item.title ?? '');
    const heading = name && `## ${link ? markdownLink(escapeMarkdown(name), link.url) : escapeMarkdown(name)}`;
    return { link, text: [name, toText(blocks)], markdown: [heading, toMarkdown(blocks, link?.url ?? input.url)] };
  });
  const joined = (key: 'text' | 'markdown'): string => parts.flatMap((part) => part[key].filter(Boolean)).join('\n\n');
  const links = parts.flatMap(({ link }) => link ?? []);
  return { ...NO_CONTENT, title, text: joined('text'), markdown: joined('markdown'), links };
}

/** A list of pages, or of further sitemaps. The latest come first, as a long list is cut short. */
export function readSitemap(xml: string, input: Input): Content {
  const entries = getElementsByTagName((name) => name === 'url' || name === 'sitemap', parseMarkup(xml, true));
  const links = entries
    .flatMap(({ name: entry, children }): Link | [] => {
      const [href, time] = ['loc', 'lastmod'].map((name) => textContent(getElementsByTagName(name, children, false)));
      const link = linkOf({ href: href!.trim(), time: time!.trim() || undefined }, input);
      return link && entry === 'sitemap' ? { ...link, sitemap: true } : (link ?? []);
    })
    .sort(({ at: a = '' }, { at: b = '' }) => Number(a < b) - Number(a > b));
  return { ...NO_CONTENT, links };
}
