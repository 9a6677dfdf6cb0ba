import { policyOf } from './policy.js';

const demands = (config, args, id = 't') => policyOf({ id, config }).demandsOf(args, undefined);

it('asks for a confirmation however the value is spelt', () => {
  const confirm = { order: { amount: { $gt: 100 } }, force: true };
  const asks = (amount, force) => demands({ confirm }, { order: { amount }, force }).confirm;
  expect([asks(101, true), asks('101', true), asks(' 1e3', 'true')]).toEqual([true, true, true]);
  expect([asks(100, true), asks('100', true), asks('', true), asks(101, 'false')]).toEqual([
    false,
    false,
    false,
    false,
  ]);
});

it("files a keyTemplate's write by its tool and value, and never under an empty one", () => {
  const config = { keyTemplate: '${payload.id}' };
  expect(demands(config, { id: 7 }).scope).toBe(demands(config, { id: '7' }).scope);
  expect(demands(config, { id: 7 }).scope).not.toBe(demands(config, { id: 7 }, 'u').scope);
  expect(demands(config, {})).toMatchObject({ code: 'INVALID_ARGUMENTS', field: 'id' });
});
