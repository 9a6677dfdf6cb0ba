const KEPT = 1024;

/** How many messages were in the latest records that this process wrote to one topic. */
export class RecordSizes {
  private readonly sizes = new Uint32Array(KEPT);
  private written = 0;

  add(messages: number): void {
    this.sizes[this.written++ % KEPT] = messages;
  }

  /** Records further back, or written by others, are taken to be like the known ones. */
  messagesInLast(records: number): number {
    const known = Math.min(records, this.written, KEPT);
    let messages = 0;
    for (let back = 1; back <= known; back++) messages += this.sizes[(this.written - back) % KEPT]!;
    return known === 0 ? records : Math.round((messages * records) / known);
  }
}
