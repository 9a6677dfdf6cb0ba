import { DomHandler, type Document } from 'domhandler';
import { Parser } from 'htmlparser2';
import { WebError } from '../error.js';

/** Like browsers, this lays deeper elements side by side, so that walking the tree cannot overflow the stack. */
const MAX_DEPTH = 400;
/** The parser's time for a tag grows with the number of those that are open. */
const MAX_OPEN_TAGS = 10_000;

class ShallowHandler extends DomHandler {
  private open = 0;

  override onopentag(name: string, attributes: Record<string, string>): void {
    if (++this.open > MAX_OPEN_TAGS) throw new WebError('UNREADABLE', `Over ${MAX_OPEN_TAGS} tags are open at once.`);
    if (this.tagStack.length > MAX_DEPTH) super.onclosetag();
    super.onopentag(name, attributes);
  }

  override onclosetag(): void {
    // The stack also holds the root. An element that was closed early to make room is not closed again.
    if (this.tagStack.length > Math.min(this.open--, MAX_DEPTH)) super.onclosetag();
  }
}

export function parseMarkup(markup: string, xmlMode = false): Document {
  const handler = new ShallowHandler(undefined, { xmlMode });
  new Parser(handler, { xmlMode }).end(markup);
  return handler.root;
}

export const squeeze = (text: string): string => text.replace(/\s+/g, ' ').trim();
