import fc from 'fast-check';
import { folded, lineDiff } from './line-diff.js';

it('marks only the lines that changed', () => {
  expect(lineDiff('a\nb\nc', 'a\nx\nc').map((line) => line.join(''))).toEqual([' a', '-b', '+x', ' c']);
});

it('folds the lines that are far from a change', () => {
  const lines = folded(lineDiff([...'abcdefghijk'].join('\n'), [...'abcdeXghijk'].join('\n')));
  expect(lines.map(([, text]) => text).join('')).toBe('…cdefXghi…');
});

it('holds both texts whole', () => {
  const text = fc.array(fc.constantFrom('a', 'b', 'c')).map((lines) => lines.join('\n'));
  const property = fc.property(text, text, (before, after) => {
    const without = (mark) =>
      lineDiff(before, after)
        .flatMap((line) => (line[0] === mark ? [] : line[1]))
        .join('\n');
    expect([without('+'), without('-')]).toEqual([before, after]);
  });
  fc.assert(property, { seed: 1 });
});
