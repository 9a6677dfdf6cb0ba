import { note } from './output.js';
import { plain } from './text.js';

const ERASE_LINE = '\r\x1b[K';

/** Progress on standard error: one line that changes on a terminal, else a line now and then. Quick work shows none. */
export class Progress {
  private readonly inPlace = process.stderr.isTTY;
  private shownAt = performance.now();
  private isDrawn = false;

  update(text: string): void {
    if (performance.now() - this.shownAt < (this.inPlace ? 200 : 1000)) return;
    this.shownAt = performance.now();
    if (this.inPlace) process.stderr.write(ERASE_LINE + plain(text));
    else note(text);
    this.isDrawn = this.inPlace;
  }

  /** Call it before printing anything else. */
  clear(): void {
    if (this.isDrawn) process.stderr.write(ERASE_LINE);
    this.isDrawn = false;
  }
}
