import fc from 'fast-check';
import { Redactor } from './redactor.js';

function hiding(...secrets) {
  const redactor = new Redactor();
  redactor.reset(secrets);
  return redactor;
}

const SECRET = 'p@ss "w/rd"+é\\&>?~1';
const jsonEscaped = (text) => JSON.stringify(text).slice(1, -1);

it.each([
  ['as it is', SECRET],
  ['in JSON', jsonEscaped(SECRET)],
  ['in JSON twice', jsonEscaped(jsonEscaped(SECRET))],
  ['in ASCII JSON', jsonEscaped(SECRET).replace('é', '\\u00E9').replace('/', '\\/').replace('&', '\\u0026')],
  ['in a URL', encodeURIComponent(SECRET)],
  ['in a URL twice', encodeURIComponent(encodeURIComponent(SECRET))],
  ['in a form', new URLSearchParams({ a: SECRET }).toString().slice(2)],
  ['in HTML', SECRET.replace('&', '&amp;').replaceAll('"', '&quot;').replace('>', '&gt;')],
  ['in base64', Buffer.from(SECRET).toString('base64')],
  ['in base64url', Buffer.from(SECRET).toString('base64url')],
])('hides a secret %s', (_how, form) => {
  const redactor = hiding(SECRET);
  expect(redactor.text(`<${form}>`)).toBe('<[REDACTED]>');
  expect(JSON.parse(redactor.json(JSON.stringify({ [form]: [`<${form}>`] })))).toEqual({
    '[REDACTED]': ['<[REDACTED]>'],
  });
});

it.each(['a:', 'ab:', 'abc:'])('hides a secret inside the base64 of %s…', (prefix) => {
  expect(hiding(SECRET).text(Buffer.from(`${prefix}${SECRET}!`).toString('base64'))).toMatch(
    /^.{0,6}\[REDACTED\].{0,5}$/,
  );
});

it('hides a key of several kilobytes', () => {
  const key = Array.from({ length: 120 }, (_, line) => `${line}+/`.repeat(16)).join('\n');
  expect(hiding(key).json(JSON.stringify([key]))).toMatch(/^\["(\[REDACTED\])+"\]$/);
});

it('keeps JSON valid, and innocent data as it is', () => {
  const redactor = hiding('1', 'true', '4711', 'nabcdefgh', '":"x","');
  const innocent = '{"a":true,"n":147110,"s":"\\nabcdefgh","k":"x","id":"a4711"}';
  expect(redactor.json(innocent)).toBe(innocent);
  expect(redactor.json('[4711,"pin\\n4711"]')).toBe('["[REDACTED]","pin\\n[REDACTED]"]');
});

it('hides the same in a stream, however it is cut', () => {
  const secrets = [SECRET, 'two words here', '密码密码😀密码'];
  const redactor = hiding(...secrets);
  const word = fc.constantFrom(...secrets, encodeURIComponent(SECRET), ' ', 'two ', '中', '😀', 'x');
  fc.assert(
    fc.property(fc.array(word), fc.integer({ min: 1, max: 9 }), (words, size) => {
      const text = words.join('');
      let out = '';
      const stream = redactor.stream((chunk) => (out += chunk));
      for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
      stream.end();
      expect(out).toBe(redactor.text(text));
    }),
    { seed: 1, numRuns: 300 },
  );
});
