import type { Block, Box, Layout } from './layout.js';
import { isSentence, mainBox } from './main-box.js';
import { markTeasers } from './teasers.js';

/** Lines that sites add to any article. */
const STOCK_LINE = new RegExp(
  [
    /^\W{0,3}(advert(isement)?|sponsored|loading|comments?|share( this( \w+)?)?)\W{0,3}$/,
    /^\W{0,3}(read (more|also|next)|see (also|more)|also (read|see)|related( \w+)?|more|tags?|filed under)\s?:/,
    /^\W{0,3}(photo|image|picture)s?( credits?| source)?\s?:|^(copyright\b|©)|all rights reserved/,
    /^(click here|sign up|subscribe|follow us)\b/,
    /^[（(【[]?(责任编辑|责编|编辑|来源|作者|发布时间|发布日期|标签|关键词|上一篇|下一篇|分享到?|免责声明|版权声明)\s?[:：]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
const STOCK_LINE_SIZE = 250;
/** Lines after which, late in an article, nothing more belongs to it. */
const LAST_LINE =
  /^[（(【[]?(责任编辑|責任編輯|责编)|^(相关|相關|推荐|推薦|延伸|热门|熱門)(新闻|新聞|阅读|閱讀|文章|推荐|推薦)[:：]?$|^(related|more|recommended) (articles|posts|stories)$|^(leave a (reply|comment)|about the author)$/i;
const LATE = 0.7;
export const DATELINE =
  /\d{4}\s?[-/.年]\s?\d{1,2}\s?[-/.月]\s?\d|\d,? 20\d\d|\d \p{L}{3,9} 20\d\d|\bago\b|[钟时天]前|昨天|刚刚/u;

export const isHeading = ({ box }: Block): boolean => /^h\d$/.test(box.tag);
const isLinks = ({ size, linkSize }: Pick<Block, 'size' | 'linkSize'>, share: number): boolean =>
  linkSize > size * share;

/** The indexes of the blocks in boxes that are furniture, by their name or because they are mostly links. */
function furnitureIn(main: Box, { boxes, blocks }: Layout): Set<number> {
  const [sizes, linkSizes] = [[0], [0]];
  for (const { size, linkSize } of blocks) {
    sizes.push(sizes.at(-1)! + size);
    linkSizes.push(linkSizes.at(-1)! + linkSize);
  }
  const measure = ({ start, end }: Box): Pick<Block, 'size' | 'linkSize'> => ({
    size: sizes[end]! - sizes[start]!,
    linkSize: linkSizes[end]! - linkSizes[start]!,
  });
  const whole = measure(main);
  const totalOf = (list: Box[]): number => list.reduce((sum, box) => sum + measure(box).size, 0);
  const inside = boxes.filter(({ start, end }) => start >= main.start && end <= main.end);
  // An article may itself be a list of recommendations.
  const isList = totalOf(inside.filter(({ role }) => role === 'teaser')) > whole.size / 2;
  const dropped = new Set<number>();
  for (const box of inside.reverse()) {
    if (dropped.has(box.start)) continue;
    const own = measure(box);
    if (own.size - own.linkSize >= (whole.size - whole.linkSize) / 2) continue;
    const isNamed = box.role === 'furniture' || box.role === 'comments' || (box.role === 'teaser' && !isList);
    const isQuotedOrTable = /^(p|blockquote|table|tr)$/.test(box.tag);
    const isMenu = box.end - box.start > 1 && !isQuotedOrTable && isLinks(own, 0.5);
    if (isNamed || isMenu) for (let at = box.start; at < box.end; at++) dropped.add(at);
  }
  return dropped;
}

function isClutter(block: Block): boolean {
  if (block.box.tag === 'tr' || block.box.tag === 'pre') return false;
  return isLinks(block, 0.8) || (block.size < STOCK_LINE_SIZE && STOCK_LINE.test(block.text));
}

function endOf(blocks: readonly Block[], start: number, end: number): number {
  const own = blocks.slice(start, end);
  const whole = own.reduce((sum, { size, linkSize }) => sum + size - linkSize, 0);
  let seen = 0;
  const at = own.findIndex(
    ({ size, linkSize, text }) => (seen += size - linkSize) > whole * LATE && LAST_LINE.test(text),
  );
  return at < 0 ? end : start + at;
}

const isDateline = (block: Block): boolean =>
  block.size < 100 && !/[.。!！?？]$/.test(block.text) && /\d:\d\d/.test(block.text) && DATELINE.test(block.text);

/** The blocks of the page's main text, without its headline. */
export function articleBlocks(layout: Layout, headline: number): Block[] {
  markTeasers(layout);
  const main = mainBox(layout, headline);
  const furniture = furnitureIn(main, layout);
  const early = main.start + (main.end - main.start) / 2;
  const start = headline >= main.start && headline < early ? headline + 1 : main.start;
  const kept = layout.blocks
    .slice(start, endOf(layout.blocks, start, main.end))
    .filter((block, at) => !furniture.has(start + at) && !isClutter(block))
    .filter((block, at) => at > 2 || !isDateline(block));
  // A heading at the end led to something that has been removed.
  const last = kept.findLastIndex((block) => block.size > 0 && (!isHeading(block) || isSentence(block)));
  return last < 0 ? kept : kept.slice(0, last + 1);
}
