import { isHeading } from './article.js';
import type { Block } from './layout.js';

const letters = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const MAX_TITLE_LENGTH = 300;

/** The index of the block that shows the page's title, or -1. A declared title often has the site's name added. */
export function findHeadline(blocks: readonly Block[], titles: readonly string[]): number {
  const declared = titles.slice(0, 5).map((title) => letters(title.slice(0, MAX_TITLE_LENGTH)));
  let best = { at: -1, score: 0 };
  for (const [at, block] of blocks.entries()) {
    const { text, size, linkSize, box } = block;
    if (size < 4 || text.length > MAX_TITLE_LENGTH || (linkSize > 0 && !isHeading(block))) continue;
    const own = letters(text);
    const shares = declared.map((title) => (title.includes(own) ? own.length / title.length : 0));
    const share = Math.max(0, ...shares);
    const rank = box.tag === 'h1' ? (linkSize > 0 ? 0.2 : 0.6) : isHeading(block) ? 0.2 : 0;
    const score = share > (rank > 0.5 ? 0 : 0.4) ? share + rank : rank > 0.5 ? 0.3 : 0;
    if (score > best.score) best = { at, score };
  }
  return best.at;
}
