import { table } from './table.js';
import { clip, plain } from './text.js';

it('lines columns up by the width that a terminal gives them', () => {
  const rows = [{ name: '客户', held: 2 }, { name: 'a\x1b[2J' }];
  expect(table(rows, { NAME: ({ name }) => name, HELD: ({ held }) => held })).toEqual([
    'NAME        HELD',
    '客户        2',
    'a\\u001b[2J  -',
  ]);
});

it('spells out every control character, and leaves JSON meaning the same', () => {
  const text = '\x1b]0;title\x07\x9b31m\u202e\r\n\x7f👩‍💻';
  expect(plain(text)).toBe('\\u001b]0;title\\u0007\\u009b31m\\u202e\\r\\n\\u007f👩‍💻');
  expect(JSON.parse(plain(JSON.stringify(text)))).toBe(text);
});

it('cuts neither a number nor a character in two', () => {
  expect(clip('{"id":12345678901234567890}', 16)).toBe('{"id":…');
  expect(clip('ab😀cd', 4)).toBe('ab…');
});
