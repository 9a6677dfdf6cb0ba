import { plain } from './text.js';

const ERASE_LINE = '\r\x1b[K';
let isDrawn = false;

export function eraseProgress(): void {
  if (isDrawn) process.stderr.write(ERASE_LINE);
  isDrawn = false;
}

/** Progress on standard error: one line that changes on a terminal, else a line now and then. Quick work shows none. */
export class Progress {
  private shownAt = performance.now();

  update(text: string): void {
    const { isTTY, columns } = process.stderr;
    if (performance.now() - this.shownAt < (isTTY ? 200 : 1000)) return;
    this.shownAt = performance.now();
    // A line that wrapped could not be erased.
    process.stderr.write(isTTY ? ERASE_LINE + plain(text).slice(0, (columns || 80) - 1) : `${plain(text)}\n`);
    isDrawn = isTTY;
  }

  clear(): void {
    eraseProgress();
  }
}
