import { webUrl } from '../url.js';
import { squeeze } from './dom.js';
import type { Block, Box, Run } from './layout.js';

/** Text that no Markdown reader takes for markup. */
export const escapeMarkdown = (text: string): string => text.replace(/[\\`*_[\]<|]|&(?=#?\w{1,32};)/g, '\\$&');

export const escapeLineStart = (line: string): string =>
  line.replace(/^[#>+=~-]/, '\\$&').replace(/^(\d{1,9})([.)])(?=\s|$)/, '$1\\$2');

export const markdownLink = (label: string, url: string): string =>
  `[${label}](${url.replaceAll('(', '%28').replaceAll(')', '%29').replaceAll('\\', '%5C')})`;

function fenceFor(code: string, least: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

function styled({ text, href, mark, image }: Run, base: string | undefined): string {
  if (image) {
    const src = webUrl(image.src, base);
    return src ? `!${markdownLink(escapeMarkdown(squeeze(image.alt)), src)}` : '';
  }
  const core = text.trim();
  if (!core) return text;
  const fence = mark === '`' ? fenceFor(core, 1) : (mark ?? '');
  const inner = mark !== '`' ? escapeMarkdown(core) : fence.length > 1 ? ` ${core} ` : core;
  const url = href && !href.startsWith('#') && webUrl(href, base);
  const marked = fence + inner + fence;
  return text.replace(core, () => (url ? markdownLink(marked, url) : marked));
}

function inline(runs: readonly Run[], base: string | undefined): string {
  const merged: Run[] = [];
  for (const run of runs) {
    const last = merged.at(-1);
    if (last && !last.image && !run.image && last.href === run.href && last.mark === run.mark) last.text += run.text;
    else merged.push({ ...run });
  }
  return squeeze(merged.map((run) => styled(run, base)).join(''));
}

function row({ runs }: Block, isFirst: boolean, base: string | undefined): string {
  const cells: Run[][] = [];
  for (const run of runs) {
    if (run.cell) cells.push([]);
    else cells.at(-1)?.push(run);
  }
  const line = `| ${cells.map((cell) => inline(cell, base)).join(' | ')} |`;
  return isFirst ? `${line}\n|${' --- |'.repeat(cells.length)}` : line;
}

const MAX_INDENTS = 8;

/** The marks of the lists and quotations around a block. Only an item's first block has its bullet. */
function prefixOf(block: Block, begun: Set<Box>): string {
  const marks: string[] = [];
  for (let box: Box | undefined = block.box; box && marks.length < MAX_INDENTS; box = box.parent) {
    if (box.tag === 'blockquote') marks.unshift('> ');
    if (box.tag !== 'li') continue;
    const bullet = box.parent?.tag === 'ol' ? '1. ' : '- ';
    marks.unshift(begun.has(box) ? ' '.repeat(bullet.length) : bullet);
    begun.add(box);
  }
  return marks.join('');
}

const isRow = (block: Block | undefined): boolean => block?.box.tag === 'tr' && block.runs.some(({ cell }) => cell);

export function toMarkdown(blocks: readonly Block[], base: string | undefined): string {
  const begun = new Set<Box>();
  let markdown = '';
  for (const [at, block] of blocks.entries()) {
    const { box, text, runs } = block;
    const previous = blocks[at - 1];
    const continuesTable = isRow(block) && isRow(previous) && previous!.box.parent === box.parent;
    let body: string;
    if (box.tag === 'pre') body = [fenceFor(text, 3), text, fenceFor(text, 3)].join('\n');
    else if (isRow(block)) body = row(block, !continuesTable, base);
    else if (/^h\d$/.test(box.tag)) body = `${'#'.repeat(Number(box.tag[1]))} ${inline(runs, base)}`;
    else body = escapeLineStart(inline(runs, base));
    if (!body) continue;
    const prefix = prefixOf(block, begun);
    const isTight = continuesTable || (box.tag === 'li' && previous?.box.tag === 'li');
    if (markdown) markdown += isTight ? '\n' : '\n\n';
    markdown += prefix + body.replaceAll('\n', `\n${prefix.replace(/[^>]/g, ' ')}`);
  }
  return markdown;
}

export function toText(blocks: readonly Block[]): string {
  return blocks.flatMap(({ text }) => text || []).join('\n\n');
}
