import { firstIdAt, IdMaker, timeOfId } from './id.js';

describe('event ids', () => {
  it('are unique and sort in the order made, also when the clock goes back', () => {
    const maker = new IdMaker(7);
    const ids = [1000, 1000, 1001, 500, 1002].map((ms) => maker.next(ms));
    expect([...new Set(ids)].sort()).toEqual(ids);
    expect(ids.map(timeOfId)).toEqual([1000, 1000, 1001, 1001, 1002]);
    expect(ids.filter((id) => id > firstIdAt(1001) && id < firstIdAt(1002))).toHaveLength(2);
  });

  it('are recognised by every maker of the install, and by no other', () => {
    const id = new IdMaker(7).next();
    expect([new IdMaker(7).isOwn(id), new IdMaker(8).isOwn(id), new IdMaker(7).isOwn(`1${id.slice(1)}`)]).toEqual([
      true,
      false,
      false,
    ]);
  });
});
