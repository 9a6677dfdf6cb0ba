import kafkajs from 'kafkajs';

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER = 16;

/** librdkafka writes one raw block; Java clients write a header and blocks with their lengths. */
async function unsnappy(data: Buffer): Promise<Buffer> {
  const { uncompressSync } = await import('snappy');
  if (!XERIAL_MAGIC.equals(data.subarray(0, XERIAL_MAGIC.length))) return uncompressSync(data) as Buffer;
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER; at < data.length; at += 4 + data.readUInt32BE(at)) {
    blocks.push(uncompressSync(data.subarray(at + 4, at + 4 + data.readUInt32BE(at))) as Buffer);
  }
  return Buffer.concat(blocks);
}

/** kafkajs knows only gzip, and a record in another codec stops its consumer. These are for reading only. */
export function registerCodecs(): void {
  const { CompressionCodecs: codecs, CompressionTypes: types } = kafkajs;
  codecs[types.Snappy] = () => ({ decompress: unsnappy });
  codecs[types.LZ4] = () => ({ decompress: async (data: Buffer) => (await import('lz4-napi')).decompressFrame(data) });
  codecs[types.ZSTD] = () => ({
    decompress: async (data: Buffer) => Buffer.from((await import('fzstd')).decompress(data)),
  });
}
