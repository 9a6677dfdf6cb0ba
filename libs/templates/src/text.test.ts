import { RawJson } from '#json';
import { compileText, compileTexts, TemplateSyntaxError } from './index.js';

it('fills text from own keys, once', () => {
  const { roots, fill } = compileText('${payload.a.0}-${headers.x-id}-${payload.n}-${payload.no}-$${kept}$');
  const scope = { payload: { a: ['${payload.n}$&'], n: new RawJson('1e999'), no: false }, headers: { 'x-id': 7n } };
  expect(fill(scope)).toBe('${payload.n}$&-7-1e999-false-${kept}$');
  expect([...roots]).toEqual(['payload', 'headers']);
});

it.each([
  ['${payload.x.y}', {}, 'x.y', 'payload.x.y is missing.'],
  ['${payload.x}', { x: null }, 'x', 'payload.x is missing.'],
  ['a${payload.x}', { x: '' }, 'x', 'payload.x is empty.'],
  ['${payload.x}', { x: [1] }, 'x', 'payload.x must be a string, a number or a boolean.'],
  ['${payload.constructor}', {}, 'constructor', 'payload.constructor is missing.'],
  ['${event.id}', {}, 'event.id', 'event.id is missing.'],
])('refuses %s with %j', (template, payload, field, message) => {
  expect(() => compileText(template).fill({ payload })).toThrow(
    expect.objectContaining({ name: 'TemplateError', field, message }),
  );
});

it.each(['${payload.x', '${}', '${payload..x}', '${payload.a[0]}', '${ payload.x }', '${payload.x?}'])(
  'rejects %s',
  (template) => {
    expect(() => compileText(template)).toThrow(TemplateSyntaxError);
  },
);

it('spreads a list, and leaves out what is optional and absent', () => {
  expect(compileTexts('${payload.x}').fill({ payload: { x: ['a', 1] } })).toEqual(['a', '1']);
  expect(compileTexts('${payload.x?}').fill({ payload: {} })).toEqual([]);
  expect(() => compileTexts('${payload.x}').fill({ payload: { x: [] } })).toThrow('payload.x is empty.');
});
