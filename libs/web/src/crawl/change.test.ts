import { PROSE } from '../test/site.js';
import { changeBetween, fingerprintOf } from './change.js';

const long = Array.from({ length: 300 }, (_, at) => PROSE[at % 3]).join('\n\n');
const change = (before, after) => {
  const [a, b] = [before, after].map((page) =>
    fingerprintOf({ title: 'T', text: long, fields: {}, ...(typeof page === 'string' ? { text: long + page } : page) }),
  );
  return changeBetween(a, b);
};

it.each([
  ['nothing', '', '', 'identical'],
  ['spacing, case and punctuation', '\nThe End.', '\n\nthe   end!', 'similar'],
  ['an age and a count of readers', '\n3 hours ago, 1,204 views', '\nan hour ago, 1.3k views', 'similar'],
  ['the same in Chinese', '\n3小时前 阅读：120', '\n刚刚 阅读：1.2万', 'similar'],
  ['a price', ' It costs $19.99.', ' It costs $18.99.', 'different'],
  ['a currency', ' It costs $19.', ' It costs €19.', 'different'],
  ['one new paragraph at the end', '', '\n\nThe mayor has resigned.', 'different'],
  ['one new sentence at the end', '', ' The mayor has resigned over it.', 'different'],
  ['a short line', '\nIn stock', '\nSold out', 'different'],
  ['a short Chinese line', '\n现货供应', '\n已经售罄', 'different'],
  [
    'a negation in a long paragraph',
    `${PROSE.join(' ').repeat(9)} It is safe.`,
    `${PROSE.join(' ').repeat(9)} It is not safe.`,
    'different',
  ],
  ['a field alone', { fields: { price: 1 } }, { fields: { price: 2 } }, 'different'],
  ['a price beside the text', { prices: ['£19'] }, { prices: ['£17'] }, 'different'],
  [
    'a price in Chinese numerals',
    `${PROSE.join(' ').repeat(9)}售价两万五`,
    `${PROSE.join(' ').repeat(9)}售价两万八`,
    'different',
  ],
  [
    'a time of day',
    { fields: { at: '2027-01-02T10:00:00.000Z' } },
    { fields: { at: '2027-01-02T14:00:00.000Z' } },
    'different',
  ],
  [
    'a time that was read from an age',
    { fields: { at: '2027-01-02T10:00:07.120Z' } },
    { fields: { at: '2027-01-02T10:30:09.004Z' } },
    'identical',
  ],
  ['the title alone', {}, { title: 'U' }, 'different'],
])('judges a change of %s', (_, before, after, expected) => expect(change(before, after)).toBe(expected));

it('compares a very long text exactly, without a hash for each line', () => {
  const text = 'a\n'.repeat(100_000);
  expect(fingerprintOf({ title: 'T', text, fields: {} }).paragraphs).toBe('');
  expect([change(text, text), change(text, `${text}b`)]).toEqual(['identical', 'different']);
});
