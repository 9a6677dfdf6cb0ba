import { Company } from './company.js';

const companyOf = (count) => {
  const company = new Company();
  for (let n = 0; n < count; n++) company.join();
  return company;
};

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it('lets one of a few go on at once', () => {
  expect(companyOf(99).leave()).toBeUndefined();
});

it('holds one of many until its group is full, or for 15 ms', async () => {
  const company = companyOf(200);
  let gone = 0;
  const leave = async (count, ms) => {
    for (let n = 0; n < count; n++) void company.leave().then(() => gone++);
    await jest.advanceTimersByTimeAsync(ms);
    return gone;
  };
  expect([await leave(1, 1), await leave(5, 1), await leave(20, 1)]).toEqual([1, 1, 26]);
  expect([await leave(1, 10), await leave(0, 8)]).toEqual([26, 27]);
});
