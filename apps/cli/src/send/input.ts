import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { isJsonObject, parseVerbatim, type JsonObject } from '#json';
import { MAX_PIECE_LENGTH, Splitter, type Piece } from './splitter.js';

export interface Refusal {
  code: string;
  detail: string;
}

export type Entry = { line: number } & ({ event: JsonObject } | { error: Refusal });

const BOM_BYTES = 3;

/** Bytes as text in the encoding that their BOM names, or UTF-8. It reads on past bad bytes, and notes them. */
class Decoder {
  hasMetBadBytes = false;
  private readonly lenient: InstanceType<typeof TextDecoder>;
  private readonly strict: InstanceType<typeof TextDecoder>;

  constructor(head: Uint8Array) {
    const encoding = getBOMEncoding(head) ?? 'utf-8';
    this.lenient = new TextDecoder(encoding);
    this.strict = new TextDecoder(encoding, { fatal: true });
  }

  decode(bytes: Uint8Array, stream: boolean): string {
    try {
      this.strict.decode(bytes, { stream });
    } catch {
      this.hasMetBadBytes = true;
    }
    return this.lenient.decode(bytes, { stream });
  }
}

function entryOf({ line, text }: Piece, { hasMetBadBytes }: Decoder): Entry {
  const refused = (code: string, detail: string): Entry => ({ line, error: { code, detail } });
  if (text === undefined) return refused('TOO_LARGE', `The event is over ${MAX_PIECE_LENGTH} characters.`);
  if (text.includes('\0') || (hasMetBadBytes && text.includes('\ufffd')))
    return refused('INVALID_JSON', 'Not valid text; save the file as UTF-8.');
  try {
    const event = parseVerbatim(text);
    return isJsonObject(event) ? { line, event } : refused('INVALID_EVENT', 'An event must be a JSON object.');
  } catch (error) {
    return refused('INVALID_JSON', `Not valid JSON: ${(error as Error).message}`);
  }
}

/** The entries that each chunk completes, so that a slow pipe's events are not kept waiting for later ones. */
export async function* readEntries(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Entry[]> {
  const splitter = new Splitter();
  let decoder: Decoder | undefined;
  let unread = Buffer.alloc(0);
  for await (const chunk of chunks) {
    unread = Buffer.concat([unread, chunk]);
    if (!decoder && unread.length < BOM_BYTES) continue;
    decoder ??= new Decoder(unread);
    yield splitter.push(decoder.decode(unread, true)).map((piece) => entryOf(piece, decoder!));
    unread = Buffer.alloc(0);
  }
  decoder ??= new Decoder(unread);
  yield [...splitter.push(decoder.decode(unread, false)), ...splitter.end()].map((piece) => entryOf(piece, decoder));
}
