import { isTag, isText, type Element, type ParentNode } from 'domhandler';
import { squeeze } from './dom.js';
import { isUnread, roleOf, type Role } from './roles.js';

/** An element that starts a new line. It holds the blocks from `start` up to `end`. */
export interface Box {
  tag: string;
  element?: Element;
  parent?: Box;
  role: Role;
  start: number;
  end: number;
}

/** A stretch of text in one style, or an image. */
export interface Run {
  text: string;
  href?: string;
  mark?: string;
  image?: { src: string; alt: string };
  /** It begins a cell of a table's row. */
  cell?: true;
}

/** A paragraph as a browser would show it. */
export interface Block {
  box: Box;
  runs: Run[];
  text: string;
  /** The length of its text, and of the part that is links, in Latin letters. */
  size: number;
  linkSize: number;
}

export interface Layout {
  /** Each comes after those inside it, so the last is the whole page. */
  boxes: Box[];
  blocks: Block[];
}

const BOX_TAGS = new Set(
  `address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form
   h1 h2 h3 h4 h5 h6 header hr li main menu nav ol p pre section summary table td th tr ul`.split(/\s+/),
);
const MARKS = new Map(Object.entries({ b: '**', strong: '**', i: '*', em: '*', code: '`' }));
const SPELLED_OUT = /^\s*(https?:\/\/|www\.)/;
/** A Han character, kana or syllable of Hangul says about as much as three letters. */
const WIDE_SIZE = 3;

export function sizeOf(text: string): number {
  let size = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0x3000 && code < 0xd800) size += WIDE_SIZE;
    else if (code > 0x20 && code !== 0xa0 && code !== 0x3000) size++;
  }
  return size;
}

/** Tables also lay out whole pages. A row of data has cells of at most one paragraph each. */
function isDataRow(row: Element): boolean {
  let lines = 0;
  const isOneLine = (node: Element): boolean =>
    node.children.every((child) => {
      if (!isTag(child)) return true;
      if (child.name === 'table') return false;
      return (child.name === 'br' || BOX_TAGS.has(child.name) ? ++lines : lines) <= 1 && isOneLine(child);
    });
  const cells = row.children.filter(isTag);
  return cells.length > 1 && cells.every((cell) => ((lines = 0), isOneLine(cell)));
}

class Walker implements Layout {
  readonly boxes: Box[] = [];
  readonly blocks: Block[] = [];
  private box: Box = { tag: '', role: 'plain', start: 0, end: 0 };
  private runs: Run[] = [];
  private inPre = false;
  private inRow = false;

  constructor(root: ParentNode) {
    this.walk(root);
    this.close();
  }

  private walk({ children }: ParentNode, href?: string, mark?: string): void {
    for (const node of children) {
      if (isText(node)) this.runs.push({ text: node.data, href, mark });
      else if (isTag(node) && !isUnread(node)) this.visit(node, href, mark);
    }
  }

  private visit(element: Element, href?: string, mark?: string): void {
    const { name, attribs } = element;
    if (name === 'br') return this.inPre || this.inRow ? void this.runs.push({ text: '\n' }) : this.flush();
    if (name === 'img') {
      const src = attribs['data-src'] ?? attribs.src;
      if (src) this.runs.push({ text: '', image: { src, alt: attribs.alt ?? '' } });
      return;
    }
    if (name === 'a') href = attribs.href;
    if (this.inRow) {
      if (name === 'td' || name === 'th') this.runs.push({ text: ' ', cell: true });
      return this.walk(element, href, MARKS.get(name) ?? mark);
    }
    const role = roleOf(element);
    // A caption or a byline is often an inline element, but a link or a date inside a sentence belongs to it.
    const standsAlone = role === 'furniture' && name !== 'a' && !this.inPre && this.runs.every(isBlank);
    if (!BOX_TAGS.has(name) && !standsAlone) return this.walk(element, href, MARKS.get(name) ?? mark);
    this.flush();
    const { box: parent, inPre } = this;
    this.box = { tag: name, element, parent, role, start: this.blocks.length, end: 0 };
    this.inPre ||= name === 'pre';
    this.inRow = name === 'tr' && isDataRow(element);
    this.walk(element, href, mark);
    this.close();
    this.box = parent;
    this.inPre = inPre;
    this.inRow = false;
  }

  private close(): void {
    this.flush();
    this.box.end = this.blocks.length;
    if (this.box.end > this.box.start || !this.box.parent) this.boxes.push(this.box);
  }

  private flush(): void {
    const { runs, box } = this;
    if (runs.length === 0) return;
    this.runs = [];
    let [raw, size, linkSize] = ['', 0, 0];
    for (const run of runs) {
      const runSize = sizeOf(run.text);
      raw += run.text;
      size += runSize;
      // An address that is spelled out is there to be read.
      if (run.href !== undefined && !SPELLED_OUT.test(run.text)) linkSize += runSize;
    }
    if (size === 0 && !runs.some((run) => run.image)) return;
    this.blocks.push({ box, runs, size, linkSize, text: this.inPre ? raw.replace(/^\n/, '').trimEnd() : squeeze(raw) });
  }
}

const isBlank = ({ text }: Run): boolean => !/\S/.test(text);

/** The visible text under `root`, as paragraphs within boxes. */
export function layOut(root: ParentNode): Layout {
  return new Walker(root);
}
