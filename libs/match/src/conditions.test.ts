import { RawJson } from '#json';
import { compileMatch, explainMismatch } from './index.js';

const raw = (text: string) => new RawJson(text);

describe('compileMatch', () => {
  it.each<[string, unknown, unknown[], unknown[]]>([
    ['a string', 'a', ['a'], ['A', ['a'], undefined]],
    ['a number', 1, [1, 1n, raw('1.0'), raw('10e-1')], ['1', true, raw('1.00000000000000000001')]],
    ['zero', 0, [0, raw('-0')], [false, null, '', raw('1e-400')]],
    ['null', null, [null], [undefined, 0]],
    [
      'a 64-bit id',
      9007199254740993n,
      [9007199254740993n, raw('9007199254740993')],
      [2 ** 53, '9007199254740993', '\u00001.9007199254740993e16'],
    ],
    ['a list', ['a', { $prefix: 'b' }], ['a', 'bc'], ['ab']],
    ['$prefix', { $prefix: '1' }, ['12'], [12, '21']],
    ['$exists', { $exists: true }, [null, false], [undefined]],
    ['$not', { $not: ['a', 'b'] }, ['c', undefined], ['a', 'b']],
    [
      'a range',
      { $gt: -1, $lte: 0.1 },
      [0, 0.1, raw('-0.99999999999999999999')],
      [-1, '0', null, raw('0.10000000000000000001')],
    ],
    ['a large bound', { $gte: 9007199254740993n }, [9007199254740993n, 1e16, raw('1e400'), Infinity], [2 ** 53, NaN]],
    ['a string bound', { $lt: '2025' }, ['2024-12-31'], ['2025', 1]],
    ['$regex', { $regex: '退款|^re\\d+$' }, ['要退款', 're12'], ['re12x', 12]],
    ['nested fields', { a: { b: 1 } }, [{ a: { b: 1, c: 2 } }], [{ a: 1 }, { 'a.b': 1 }, null]],
    ['absence under an absent parent', { a: { b: { $exists: false } } }, [{}, { a: 1 }], [{ a: { b: null } }]],
    ['a list item', { 0: 'a' }, [['a']], [['b', 'a'], 'a']],
    ['a field named with $', { $$type: 'a' }, [{ $type: 'a' }], [{ $$type: 'a' }]],
    ['own keys only', { constructor: { $exists: true } }, [{ constructor: 1 }], [{}, 'text']],
    ['__proto__', JSON.parse('{"__proto__":{"$exists":true}}'), [JSON.parse('{"__proto__":1}')], [{}]],
  ])('tests %s', (_name, test, accepted, refused) => {
    const matches = compileMatch({ field: test });
    expect(accepted.filter((field) => !matches({ field }))).toEqual([]);
    expect(refused.filter((field) => matches({ field }))).toEqual([]);
  });

  it('finishes a pattern that a backtracking engine never would', () => {
    expect(compileMatch({ text: { $regex: '^(a+)+$' } })({ text: `${'a'.repeat(10_000)}!` })).toBe(false);
  });

  it('refuses an unknown operator', () => {
    expect(() => compileMatch({ a: { $in: [1] } })).toThrow('Unknown operator $in');
  });
});

describe('explainMismatch', () => {
  const test = { eventType: ['A', 'B'], payload: { total: { $gte: 10n }, tier: { $not: 'free' } } };

  it.each([
    [{ eventType: 'C' }, 'eventType is "C", but must be one of ["A","B"]'],
    [{ eventType: 'A' }, 'payload.total is missing, but must be at least 10'],
    [{ eventType: 'A', payload: { total: 10, tier: 'free' } }, 'payload.tier is "free", but must not be "free"'],
    [{ eventType: 'A', payload: { total: 10 } }, undefined],
  ])('explains %j', (subject, words) => {
    expect(explainMismatch(test, subject)).toBe(words);
  });

  it('cuts a long value short', () => {
    expect(explainMismatch(test, { eventType: 'x'.repeat(5000) })!.length).toBeLessThan(200);
  });
});
