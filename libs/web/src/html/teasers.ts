import type { Block, Box, Layout } from './layout.js';

const MAX_BLOCKS = 10;
const MIN_TITLE_SIZE = 15;
const MIN_SUMMARY_SIZE = 70;
const MIN_SIBLINGS = 3;

const isLinkedTitle = ({ size, linkSize, runs }: Block): boolean =>
  size >= MIN_TITLE_SIZE && linkSize > size * 0.9 && !runs.some(({ href }) => href?.startsWith('#'));

/** A linked title, then at most one paragraph. */
function isCard({ start, end }: Box, blocks: readonly Block[]): boolean {
  if (end - start < 2 || end - start > MAX_BLOCKS) return false;
  const own = blocks.slice(start, end);
  const isSummary = ({ size, linkSize }: Block): boolean => size - linkSize >= MIN_SUMMARY_SIZE;
  const title = own.findIndex(isLinkedTitle);
  return title >= 0 && !own.slice(0, title).some(isSummary) && own.filter(isSummary).length <= 1;
}

/** Summaries of other pages read like prose. They are known by their shape, and by coming in rows. */
export function markTeasers({ boxes, blocks }: Layout): void {
  const cards = new Map<Box | undefined, Box[]>();
  for (const box of boxes) {
    if (box.tag === 'p' || !isCard(box, blocks)) continue;
    if (!cards.get(box.parent)?.push(box)) cards.set(box.parent, [box]);
  }
  for (const siblings of cards.values()) {
    if (siblings.length >= MIN_SIBLINGS) for (const box of siblings) box.role = 'teaser';
  }
}
