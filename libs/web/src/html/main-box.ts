import type { Block, Box, Layout } from './layout.js';

/** Text counts for less with each branching level above it, so the tightest box around an article wins. */
const DECAY = 0.75;
const WEIGHT_INSIDE = { plain: 1, content: 1, furniture: 0.3, comments: 0.1, teaser: 0.1 };
const WEIGHT_OUTSIDE_ARTICLE = 0.3;
const MIN_ARTICLE_WORTH = 300;
const CONTENT_BONUS = 1.2;
/** What a line must say before it counts in favour of its box. */
const LINE_COST = 12;
const SENTENCE_MARK = /[.,!?;](\s|$|["”’])|[。，！？；、،؟।]/;

export const isSentence = ({ text }: Block): boolean => SENTENCE_MARK.test(text);

/** Positive for prose, and negative for links and labels. */
export function worthOf(block: Block): number {
  const { size, linkSize } = block;
  if (size === 0) return 0;
  if (linkSize > size * 0.6) return -Math.min(size, 60) / 2;
  return (size - linkSize) * (isSentence(block) ? 1 : 0.5) - LINE_COST;
}

function weightsOf({ boxes }: Layout, headline: number): Map<Box, number> {
  const weights = new Map<Box, number>();
  for (const box of boxes.toReversed()) {
    // Whatever it is called, a box around the headline is no sidebar.
    const own = box.start <= headline && headline < box.end ? 1 : WEIGHT_INSIDE[box.role];
    weights.set(box, own * (weights.get(box.parent!) ?? 1));
  }
  return weights;
}

/** The `<article>` around the headline, if it has prose of its own: the page has then said where its text is. */
function declaredArticle({ boxes, blocks }: Layout, headline: number): Box | undefined {
  const box = boxes.find(({ tag, start, end }) => tag === 'article' && start <= headline && headline < end);
  const prose = box ? blocks.slice(headline + 1, box.end).filter((block) => block.box.tag === 'p') : [];
  return prose.reduce((sum, block) => sum + worthOf(block), 0) > MIN_ARTICLE_WORTH ? box : undefined;
}

/** The box that best holds the page's prose. `headline` is the index of the title's block, or -1. */
export function mainBox(layout: Layout, headline: number): Box {
  const { boxes, blocks } = layout;
  const weights = weightsOf(layout, headline);
  const scores = new Map<Box, number>();
  const add = (box: Box, score: number): unknown => scores.set(box, (scores.get(box) ?? 0) + score);
  /** How much prose comes before each block. */
  const before = [0];
  const { start: from = 0, end: to = Infinity } = declaredArticle(layout, headline) ?? {};
  for (const [at, block] of blocks.entries()) {
    const worth = worthOf(block) * weights.get(block.box)! * (at >= from && at < to ? 1 : WEIGHT_OUTSIDE_ARTICLE);
    add(block.box, worth);
    before.push(before.at(-1)! + Math.max(0, worth));
  }

  let best = { box: boxes.at(-1)!, score: 0 };
  for (const box of boxes) {
    const { parent, start, end } = box;
    const own = scores.get(box) ?? 0;
    // An article follows its headline: prose in between, or an end above it, speaks against a box.
    const skipped = headline < 0 ? 0 : Math.max(0, before[start]! - before[headline]!);
    const score = own <= 0 ? 0 : ((own * own) / (own + skipped)) * (end <= headline ? 0.5 : 1);
    const rated = score * (box.role === 'content' ? CONTENT_BONUS : 1);
    if (rated > best.score) best = { box, score: rated };
    if (!parent) continue;
    const isWrapped = parent.start === start && parent.end === end;
    const isPart = end - start === 1 || /^(p|ul|ol|li|dl|blockquote|table|section)$/.test(box.tag);
    add(parent, own * (isWrapped || isPart ? 1 : DECAY));
  }
  return best.box;
}
