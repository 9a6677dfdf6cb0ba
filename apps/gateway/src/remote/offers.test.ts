import { Offers } from './offers.js';

it('sends no more pollers to a gateway than it has tasks for, and takes gateways in turn', () => {
  const offers = new Offers();
  offers.note('a', 3, 0);
  offers.note('b', 1, 0);
  expect([1, 2, 3, 4].map(() => offers.take(2, false, 0))).toEqual(['a', 'b', 'a', undefined]);
});

it('serves other gateways now and then although it has work of its own', () => {
  const offers = new Offers();
  offers.note('a', 100, 0);
  expect([0, 50, 150].map((nowMs) => offers.take(1, true, nowMs))).toEqual(['a', undefined, 'a']);
});

it('forgets an offer that is withdrawn or not repeated', () => {
  const offers = new Offers();
  offers.note('a', 5, 0);
  offers.note('b', 5, 900);
  offers.note('b', 0, 900);
  expect(offers.take(1, false, 1000)).toBeUndefined();
});
