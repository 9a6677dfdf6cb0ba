import fc from 'fast-check';
import { RawJson } from '#json';
import type { FieldTest } from '../index.js';

// Few values, so that tests and subjects often meet.
const text = fc.constantFrom('', 'a', 'ab', 'abc', 'b');
const number = fc.constantFrom(1, 2, 2n, new RawJson('2.0'), 2n ** 60n, new RawJson('1152921504606846976'));
const scalar = fc.oneof(text, number, fc.constantFrom(null, true));
const fields = <T>(value: fc.Arbitrary<T>) => fc.record({ x: value, y: value }, { requiredKeys: [] });
const listOf = <T>(item: fc.Arbitrary<T>) => fc.array(item, { minLength: 1, maxLength: 3 });
const prefix = fc.record({ $prefix: text });
const bound = fc.dictionary(fc.constantFrom('$gt', '$gte', '$lt', '$lte'), fc.oneof(number, text), { maxKeys: 1 });

const { test } = fc.letrec<{ test: FieldTest }>((tie) => ({
  test: fc.oneof(
    { maxDepth: 3, depthSize: 'small' },
    scalar,
    prefix,
    bound,
    fc.record({ $exists: fc.boolean() }),
    fc.record({ $regex: fc.constantFrom('b$', '^a') }),
    fc.record({ $not: tie('test') }),
    listOf(tie('test')),
    fields(tie('test')),
  ),
}));
const headTest = fc.oneof(text, prefix, listOf(fc.oneof(text, prefix)), fc.record({ $not: text }));

export const matchWhen = fc.record(
  { eventType: headTest, source: headTest, payload: fc.oneof(fields(test), fields(scalar), listOf(fields(test))) },
  { requiredKeys: [] },
);
export const routes = fc.array(
  fc.record(
    { matchWhen, priority: fc.integer({ min: -1, max: 1 }), continue: fc.boolean() },
    { requiredKeys: ['matchWhen'] },
  ),
  { maxLength: 40, size: 'max' },
);
export const event = fc.record({ eventType: text, source: text, payload: fields(fc.oneof(scalar, fields(scalar))) });
