import { parseJson, parseVerbatim, stringifyJson } from '#json';
import { compileJson } from './index.js';

it('keeps the type of a sole placeholder, and omits a missing member', () => {
  const template = {
    n: '${payload.n}',
    text: '#${payload.n}${payload.empty}',
    gone: '${payload.gone}',
    list: ['${payload.gone?}', 1],
  };
  expect(compileJson(template).fill({ payload: { n: 5, empty: '' } })).toStrictEqual({
    n: 5,
    text: '#5',
    list: [null, 1],
  });
});

it.each([[['${payload.x}']], ['${payload.x}'], [{ a: 'is ${payload.x}' }]])('needs the value in %j', (template) => {
  expect(() => compileJson(template).fill({ payload: {} })).toThrow('payload.x is missing.');
});

it.each([parseJson, parseVerbatim])('passes awkward JSON through (%#)', (parse) => {
  const text = '{"__proto__":{"a":"\\u0000\\ud800"},"id":9223372036854775807}';
  const template = JSON.parse('{"__proto__":"${payload.__proto__}","id":"${payload.id}"}');
  expect(stringifyJson(compileJson(template).fill({ payload: parse(text) }))).toBe(text);
  expect(stringifyJson(compileJson(['${payload}']).fill({ payload: parse(text) }))).toBe(`[${text}]`);
});
