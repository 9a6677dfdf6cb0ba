import { policyOf } from './policy.js';

const demands = (config, args, id = 't') => policyOf({ id, config }).demandsOf(args, undefined);

it('asks for a confirmation however the value is spelt', () => {
  const confirm = { order: { amount: { $gt: 100 } }, force: true };
  const asks = (amount, force) => demands({ confirm }, { order: { amount }, force }).confirm;
  expect([asks(101, true), asks('101', true), asks(' 1e3', 'true')]).toEqual([true, true, true]);
  expect([asks(100, true), asks('100', true), asks(undefined, true), asks(101, 'false')]).toEqual([
    false,
    false,
    false,
    false,
  ]);
});

it('asks about a field that cannot be compared', () => {
  const asks = (order) => demands({ confirm: { order: { amount: { $gt: 100 }, unit: 'EUR' } } }, { order }).confirm;
  for (const amount of [[5000], { n: 5000 }, '5,000', '', null, true]) expect(asks({ amount, unit: 'EUR' })).toBe(true);
  expect([asks({ amount: 5000, unit: ['EUR'] }), asks([{ amount: 5000, unit: 'EUR' }])]).toEqual([true, true]);
  expect([asks({ amount: 5000, unit: 'JPY' }), asks(undefined)]).toEqual([false, false]);
});

it("files a keyTemplate's write by its tool and value, and never under an empty one", () => {
  const config = { keyTemplate: '${payload.id}' };
  expect(demands(config, { id: 7 }).scope).toBe(demands(config, { id: '7' }).scope);
  expect(demands(config, { id: 7 }).scope).not.toBe(demands(config, { id: 7 }, 'u').scope);
  expect(demands(config, {})).toMatchObject({ code: 'INVALID_ARGUMENTS', field: 'id' });
});

it("takes a quota's stock from the event, and only as a whole number", () => {
  const policy = policyOf({ id: 't', config: { quota: { stockTemplate: '${event.payload.stock}' } } });
  const demandsAt = (stock) => policy.demandsOf({ stock: 999 }, { payload: { stock } });
  for (const stock of [0, 7, '7']) expect(demandsAt(stock).charges).toMatchObject([{ limit: Number(stock) }]);
  expect(demandsAt(7).charges[0].counter).toBe(demandsAt(8).charges[0].counter);
  for (const stock of [undefined, null, -1, 1.5, '', 'many', true, [7]])
    expect(demandsAt(stock)).toMatchObject({ code: 'INVALID_ARGUMENTS' });
});
