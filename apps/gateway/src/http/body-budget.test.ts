import { EventEmitter } from 'node:events';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { BodyBudget, LARGE_BYTES } from './body-budget.js';

it('refuses large bodies unread while the bus is behind, and no small one', async () => {
  const bus = { behind: true };
  const budget = new BodyBudget(bus);
  const reserve = () => budget.reserve(LARGE_BYTES, new EventEmitter());
  const stream = (bytes) => buffer(budget.meter(Readable.from([Buffer.alloc(bytes)]), new EventEmitter()));
  expect(reserve).toThrow('Too many large requests');
  await expect(stream(LARGE_BYTES)).rejects.toMatchObject({ status: 429, code: 'OVERLOADED' });
  expect(await stream(100)).toHaveLength(100);
  bus.behind = false;
  expect(reserve).not.toThrow();
});
