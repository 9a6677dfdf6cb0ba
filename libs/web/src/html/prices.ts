import type { Block } from './layout.js';

const AMOUNT = /\d(?:[\d.,]{0,14}\d)?/.source;
const PRICE = new RegExp(
  `(?:[$€£¥￥₹₩]|USD|EUR|GBP|CNY|RMB) ?${AMOUNT}|(?<![\\d.,])${AMOUNT} ?(?:€|[万亿]?元|USD|EUR|GBP|CNY)`,
  'g',
);
/** How far below the headline a price may stand, and how many blocks from there on may hold its variants. */
const NEAR_BLOCKS = 40;
const VARIANT_BLOCKS = 5;
const MAX_LABEL_LENGTH = 120;
const MAX_PRICES = 10;

/**
 * The prices, as written, that stand by a page's headline but outside its main text: a shop's price box is no prose,
 * and yet it is what changes. Links are left out, as they show other goods.
 */
export function pricesBeside(blocks: readonly Block[], headline: number, main: readonly Block[]): string[] {
  if (headline < 0) return [];
  const inMain = new Set(main);
  const found = blocks.slice(headline + 1, headline + 1 + NEAR_BLOCKS).map((block) => {
    const isLabel = !inMain.has(block) && block.text.length <= MAX_LABEL_LENGTH && block.linkSize < block.size;
    return (isLabel && block.text.match(PRICE)) || [];
  });
  const first = found.findIndex(({ length }) => length > 0);
  return first < 0
    ? []
    : found
        .slice(first, first + VARIANT_BLOCKS)
        .flat()
        .slice(0, MAX_PRICES);
}
