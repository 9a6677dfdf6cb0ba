import { StringDecoder } from 'node:string_decoder';

/** The complete lines of a stream. Only a line feed ends one: readline may also cut at U+2028, which JSON does not escape. */
export async function* linesOf(stream: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let partial = '';
  for await (const chunk of stream) {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop()!;
    yield* lines;
  }
}
