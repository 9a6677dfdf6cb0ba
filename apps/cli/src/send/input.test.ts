import fc from 'fast-check';
import { stringifyJson } from '#json';
import { readEntries } from './input.js';
import { MAX_PIECE_LENGTH } from './splitter.js';

async function read(input: string | Buffer, chunkBytes = 65_536) {
  const bytes = Buffer.from(input);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, n) =>
    bytes.subarray(n * chunkBytes, (n + 1) * chunkBytes),
  );
  const seen: [number, string][] = [];
  for await (const entries of readEntries(chunks))
    for (const entry of entries)
      seen.push([entry.line, 'event' in entry ? stringifyJson(entry.event) : entry.error.code]);
  return seen;
}

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');

it('reads the same events from every layout and encoding, however the bytes are cut', async () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'{}[],"\\\n') }));
  const event = fc.dictionary(text, fc.oneof(text, fc.array(fc.record({ text }))), { maxKeys: 3 });
  const layouts = fc.constantFrom<(events: object[]) => string>(
    (events) => events.map((one) => JSON.stringify(one)).join('\n'),
    (events) => events.map((one) => `\r\n ${JSON.stringify(one)}\r\n`).join(''),
    (events) => events.map((one) => JSON.stringify(one, undefined, 2)).join('\n'),
    (events) => JSON.stringify(events),
    (events) => JSON.stringify(events, undefined, '\t'),
  );
  const encodings = fc.constantFrom<(text: string) => string | Buffer>(
    String,
    (all) => `\ufeff${all}`,
    utf16,
    (all) => utf16(all).swap16(),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(event),
      layouts,
      encodings,
      fc.integer({ min: 1, max: 40 }),
      async (events, lay, encode, size) => {
        const seen = await read(encode(lay(events)), size);
        expect(seen.map(([, json]) => json)).toEqual(events.map((one) => JSON.stringify(one)));
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

it('names each bad line, and loses no good one beside it', async () => {
  const lines = [
    '{"cut":',
    '{"id":12345678901234567890}',
    '',
    '{"open":"x',
    '[1]',
    '{"a":1},"b":2}',
    'null',
    '{"z":1}',
  ];
  expect(await read(lines.join('\r\n'))).toEqual([
    [1, 'INVALID_JSON'],
    [2, lines[1]],
    [4, 'INVALID_JSON'],
    [5, 'INVALID_EVENT'],
    [6, 'INVALID_JSON'],
    [7, 'INVALID_EVENT'],
    [8, lines[7]],
  ]);
});

it('reports an array that was cut short', async () => {
  expect(await read('[{"a":1},\n')).toEqual([
    [1, '{"a":1}'],
    [2, 'INVALID_JSON'],
  ]);
});

it('refuses a line in another encoding, and one too long to be an event', async () => {
  expect(await read(Buffer.from('{"a":"é"}\n{}', 'latin1'))).toEqual([
    [1, 'INVALID_JSON'],
    [2, '{}'],
  ]);
  expect(await read('{"a":"\ufffd"}')).toEqual([[1, '{"a":"\ufffd"}']]);
  expect(await read(`{"a":"${'x'.repeat(MAX_PIECE_LENGTH)}"}\n{}`)).toEqual([
    [1, 'TOO_LARGE'],
    [2, '{}'],
  ]);
});
