import fc from 'fast-check';
import { matchProblems } from './index.js';
import { matchWhen } from './test/arbitraries.js';

describe('matchProblems', () => {
  it.each([
    [{ $in: [1] }, ['$in'], 'unknown operator'],
    [[], [], 'empty list'],
    [[1, { $prefix: 1 }], [1, '$prefix'], 'must be a string'],
    [{ $not: { $exists: 'yes' } }, ['$not', '$exists'], 'true or false'],
    [{ $gt: null }, ['$gt'], 'a number or a string'],
    [{ $regex: '(a)\\1' }, ['$regex'], 'not an RE2 pattern'],
    [{ $regex: 'a'.repeat(1001) }, ['$regex'], 'at most 1000'],
    [/a/, [], 'JSON value'],
    [NaN, [], 'JSON value'],
  ])('refuses case %#', (field, path, cause) => {
    expect(matchProblems({ field })).toEqual([{ path: ['field', ...path], message: expect.stringContaining(cause) }]);
  });

  it('refuses what is not an object, and endless nesting', () => {
    const loop = { self: {} };
    loop.self = loop;
    expect(matchProblems('a')).toEqual([{ path: [], message: 'must be an object' }]);
    expect(matchProblems(loop)[0]!.message).toContain('nested more than 64');
  });

  it('accepts every well-formed test', () => {
    fc.assert(
      fc.property(matchWhen, (test) => matchProblems(test).length === 0),
      { seed: 1 },
    );
  });
});
