/** Keeps bytes up to a limit and forgets the rest. */
export class CappedBytes {
  private readonly chunks: Buffer[] = [];
  private size = 0;

  constructor(readonly limit: number) {}

  get overflowed(): boolean {
    return this.size > this.limit;
  }

  /** False once the limit is passed. */
  add(chunk: Buffer): boolean {
    const room = this.limit - this.size;
    if (room > 0) this.chunks.push(chunk.length > room ? chunk.subarray(0, room) : chunk);
    this.size += chunk.length;
    return !this.overflowed;
  }

  /** After an overflow the last word is left out: it could be the start of a secret, which redaction would miss. */
  bytes(): Buffer {
    const bytes = this.chunks.length === 1 ? this.chunks[0]! : Buffer.concat(this.chunks);
    return this.overflowed ? bytes.subarray(0, bytes.findLastIndex((byte) => byte <= 0x20) + 1) : bytes;
  }
}
