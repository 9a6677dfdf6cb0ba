import { promisify } from 'node:util';
import { gzip, unzip } from 'node:zlib';
import kafkajs from 'kafkajs';
import { decompressFrame } from 'lz4-napi';
import { lz4Size, snappySize, zstdSize } from './unpacked-size.js';

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER = 16;
const MAX_MIB = 64;
const MAX_BYTES = MAX_MIB * 2 ** 20;

const tooLarge = (): Error =>
  new Error(`A compressed batch unpacks to over ${MAX_MIB} MiB. Move the consumer group's offset past it.`);

async function ungzip(data: Buffer): Promise<Buffer> {
  try {
    return await promisify(unzip)(data, { maxOutputLength: MAX_BYTES });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : error;
  }
}

/** librdkafka writes one raw block; Java clients write a header and blocks with their lengths. */
function snappyBlocks(data: Buffer): Buffer[] {
  if (!XERIAL_MAGIC.equals(data.subarray(0, XERIAL_MAGIC.length))) return [data];
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER; at < data.length; at += 4 + data.readUInt32BE(at))
    blocks.push(data.subarray(at + 4, at + 4 + data.readUInt32BE(at)));
  return blocks;
}

async function unsnappy(data: Buffer): Promise<Buffer> {
  const blocks = snappyBlocks(data);
  if (blocks.reduce((sum, block) => sum + snappySize(block), 0) > MAX_BYTES) throw tooLarge();
  const { uncompressSync } = await import('snappy');
  return Buffer.concat(blocks.map((block) => uncompressSync(block) as Buffer));
}

async function unlz4(data: Buffer): Promise<Buffer> {
  if (lz4Size(data) > MAX_BYTES) throw tooLarge();
  return decompressFrame(data);
}

async function unzstd(data: Buffer): Promise<Buffer> {
  if (zstdSize(data) > MAX_BYTES) throw tooLarge();
  return Buffer.from((await import('fzstd')).decompress(data));
}

/** kafkajs knows only gzip, which it unpacks without a limit. The others are for reading only. */
export function registerCodecs(): void {
  const { CompressionCodecs: codecs, CompressionTypes: types } = kafkajs;
  codecs[types.GZIP] = () => ({
    compress: ({ buffer }: { buffer: Buffer }) => promisify(gzip)(buffer),
    decompress: ungzip,
  });
  codecs[types.Snappy] = () => ({ decompress: unsnappy });
  codecs[types.LZ4] = () => ({ decompress: unlz4 });
  codecs[types.ZSTD] = () => ({ decompress: unzstd });
}
