// The libraries for these formats take no limit on their output, so the most that it can be is read from the framing.

const LZ4_MAGIC = 0x184d2204;
const LZ4_MAX_RATIO = 255;
const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_BLOCK_BYTES = 128 * 1024;

/** A block starts with its length as a varint. */
export function snappySize(block: Buffer): number {
  let size = 0;
  for (const [at, byte] of block.subarray(0, 5).entries()) {
    size += (byte & 0x7f) * 2 ** (7 * at);
    if (byte < 0x80) break;
  }
  return size;
}

export function lz4Size(data: Buffer): number {
  let size = 0;
  for (let at = 0; at < data.length;) {
    if (data.readUInt32LE(at) !== LZ4_MAGIC) throw new Error('A batch is not made of lz4 frames.');
    const flags = data.readUInt8(at + 4);
    const blockBytes = 2 ** (8 + 2 * ((data.readUInt8(at + 5) >> 4) & 7));
    // The content's size and a dictionary's id are optional, as are the checksums of blocks and of the frame.
    at += 7 + (flags & 8 ? 8 : 0) + (flags & 1 ? 4 : 0);
    for (let head; (head = data.readUInt32LE(at)) !== 0;) {
      const length = head & 0x7fffffff;
      size += length === head ? Math.min(blockBytes, length * LZ4_MAX_RATIO) : length;
      at += 4 + length + (flags & 16 ? 4 : 0);
    }
    at += 4 + (flags & 4 ? 4 : 0);
  }
  return size;
}

export function zstdSize(data: Buffer): number {
  let size = 0;
  for (let at = 0; at < data.length;) {
    if (data.readUInt32LE(at) !== ZSTD_MAGIC) throw new Error('A batch is not made of zstd frames.');
    const flags = data.readUInt8(at + 4);
    const hasWindow = (flags & 32) === 0;
    const windowBytes = hasWindow ? 2 ** (10 + (data.readUInt8(at + 5) >> 3)) : 0;
    at += (hasWindow ? 6 : 5) + [0, 1, 2, 4][flags & 3]!;
    const declaredLength = [hasWindow ? 0 : 1, 2, 4, 8][flags >> 6]!;
    const declared = data.subarray(at, (at += declaredLength)).reduceRight((sum, byte) => sum * 256 + byte, 0);
    let inBlocks = 0;
    for (let isLast = false; !isLast;) {
      const head = data.readUIntLE(at, 3);
      const [kind, length] = [['raw', 'repeated', 'packed'][(head >> 1) & 3], head >> 3];
      isLast = (head & 1) === 1;
      inBlocks += kind === 'packed' ? ZSTD_BLOCK_BYTES : length;
      at += 3 + (kind === 'repeated' ? 1 : length);
    }
    at += flags & 4 ? 4 : 0;
    // The window is allocated too. Halved, that of the highest level still fits.
    size += Math.max(declared, inBlocks, windowBytes / 2);
  }
  return size;
}
