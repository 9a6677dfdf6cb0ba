import { eventText } from './events.js';

it('makes varied ASCII events of about 500 bytes, each with its own key', () => {
  const texts = Array.from({ length: 5000 }, (_, n) => eventText(n));
  const events = texts.map((text) => JSON.parse(text));
  expect(Buffer.byteLength(texts.join(''))).toBe(texts.join('').length);
  expect(texts.join('').length / texts.length).toBeCloseTo(500, -2);
  expect(new Set(events.map(({ bizKey }) => bizKey)).size).toBe(5000);
  expect(new Set(events.map(({ payload }) => payload.customer.id)).size).toBeGreaterThan(1000);
});
