import fc from 'fast-check';
import { Mask } from './mask.js';

const mask = new Mask(['ssn', 'card.number']);

it('hides fields at any depth, through lists and in any case, and keeps every digit of the rest', () => {
  expect(mask.within()('{"a":[{"SSN":{"x":1}}],"card":[{"number":1}],"number":12345678901234567890,"xssn":2}')).toBe(
    '{"a":[{"SSN":"[masked]"}],"card":[{"number":"[masked]"}],"number":12345678901234567890,"xssn":2}',
  );
});

it("hides a payload's values under other names and inside text, unless they are short", () => {
  const hide = mask.within('{"ssn":["123-45-6789","mask","no"],"card":{"number":4242424242424242}}');
  expect(JSON.parse(hide('{"id":4242424242424242,"text":"no 123-45-6789 mask"}'))).toEqual({
    id: '[masked]',
    text: 'no [masked] [masked]',
  });
});

it('looks into a string that is JSON, and leaves any other as it was written', () => {
  const texts = ['{ "SSN": "123-45-6789", "id": 12345678901234567890 }', '{ "no_ssn": 1 }', '[ssn] 1', '123-45-6789'];
  const source = JSON.stringify(texts);
  expect(JSON.parse(mask.within(source)(source))).toEqual([
    '{"SSN":"[masked]","id":12345678901234567890}',
    '{ "no_ssn": 1 }',
    '[ssn] 1',
    '[masked]',
  ]);
});

it('hides the whole of a value that is too deep to look through', () => {
  expect(mask.within()(`${'['.repeat(100_000)}${']'.repeat(100_000)}`)).toBe('"[masked]"');
});

it('hides values in streamed text wherever it is cut, and holds back only what may begin one', () => {
  const source = '{"ssn":["4242 4242","4242 4242 99"]}';
  const text = '42 4242 4242, 4242 4242 99 and 4242 4';
  const cuts = fc.uniqueArray(fc.nat(text.length)).map((all) => [0, ...all.sort((a, b) => a - b)]);
  const hides = (starts: number[]) => {
    let shown = '';
    const stream = mask.stream(source, (piece) => (shown += piece));
    starts.forEach((start, at) => stream.write(text.slice(start, starts[at + 1])));
    expect(shown).toBe('42 [masked], [masked] and ');
    stream.end();
    expect(shown).toBe('42 [masked], [masked] and 4242 4');
  };
  fc.assert(fc.property(cuts, hides), { seed: 1 });
});
