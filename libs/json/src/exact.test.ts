import fc from 'fast-check';
import { canonicalJson, nestsDeeperThan, parseJson, parseVerbatim, stringifyJson, valueAt } from './index.js';

describe('exact JSON', () => {
  it.each([
    '{"id":9223372036854775807,"ids":[-9007199254740993,9007199254740992]}',
    '{"pi":3.14159265358979323846,"huge":1e400,"zero":-0}',
    '{"__proto__":{"n":12345678901234567890},"text":"\\u0000 \\ud800 😀 :12345678901234567890 $& \\""}',
    '12345678901234567890',
  ])('passes %s on unchanged', (text) => {
    expect(stringifyJson(parseVerbatim(text))).toBe(text);
  });

  it('gives code a bigint only beyond 2^53, and writes it back as digits', () => {
    const text = '{"safe":9007199254740991,"big":9007199254740993,"ratio":0.30000000000000004}';
    expect(parseJson(text)).toEqual({ safe: 9007199254740991, big: 9007199254740993n, ratio: 0.1 + 0.2 });
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  it('finds a long integer at any depth, and a long exponent of either sign', () => {
    const deep = `${'[{"a":'.repeat(50)}-9007199254740993${'}]'.repeat(50)}`;
    for (const text of [deep, '9007199254740993']) expect(stringifyJson(parseJson(text))).toBe(text);
    for (const text of ['[1e-400]', '[1E+400]', '[-0.0]']) expect(stringifyJson(parseVerbatim(text))).toBe(text);
  });

  it('round-trips any JSON value', () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
        const text = JSON.stringify(value);
        expect(stringifyJson(parseVerbatim(text))).toBe(text);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('refuses what is not JSON, and a value that contains itself', () => {
    const loop = { self: {} };
    loop.self = loop;
    expect(() => parseJson('{"n":012345678901234567890}')).toThrow(SyntaxError);
    expect(() => stringifyJson(loop)).toThrow(/circular/);
  });

  it('writes equal values alike whatever their key order', () => {
    expect(canonicalJson({ b: [{ d: 1, c: 2n }], a: null })).toBe('{"a":null,"b":[{"c":2,"d":1}]}');
  });

  it('measures nesting outside strings only', () => {
    expect(nestsDeeperThan('[[["[[[\\"["]]]', 3)).toBe(false);
    expect(nestsDeeperThan('[[[{}]]]', 3)).toBe(true);
  });

  it('follows own keys only', () => {
    expect(valueAt({ a: [{ b: 1 }] }, ['a', '0', 'b'])).toBe(1);
    expect(valueAt({}, ['constructor'])).toBeUndefined();
  });
});
