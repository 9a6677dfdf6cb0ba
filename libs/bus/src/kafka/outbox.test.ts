import { Outbox, partitionOf } from './outbox.js';

const take = (outbox, now) => [...outbox.take(now, () => true)];
const textOf = (batches) => batches.flatMap(({ messages }) => messages);

function sendOne(outbox, now, stored = true) {
  outbox.add('message');
  const [shipment, ...others] = take(outbox, now);
  expect(others).toEqual([]);
  outbox.settle(shipment, stored, now);
  return shipment.to.partition;
}

it('rotates unkeyed messages, and keeps them off a failing partition for a while', () => {
  const outbox = new Outbox('topic');
  outbox.resize(3);
  const visit = (now) => new Set([1, 2, 3].map(() => sendOne(outbox, now)));
  expect(visit(0).size).toBe(3);
  const failing = sendOne(outbox, 0, false);
  expect(visit(2000)).not.toContain(failing);
  expect(visit(10_000)).toContain(failing);
});

it('has one write in flight for a key, and retries it ahead of newer ones', () => {
  const outbox = new Outbox('topic');
  outbox.add('first', 'key');
  outbox.resize(3);
  const [failed] = take(outbox, 0);
  outbox.add('second', 'key');
  expect(take(outbox, 0)).toEqual([]);
  outbox.settle(failed, false, 0);
  expect(take(outbox, 1)).toEqual([]);
  const [retry] = take(outbox, 1000);
  expect([retry.to.partition, textOf(retry.keyed)]).toEqual([partitionOf('key', 3), ['first', 'second']]);
});
