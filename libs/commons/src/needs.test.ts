import { ownsAny, readNeeds } from './needs.js';

const read = (given: unknown) => readNeeds(given, { '/disk': { capacity: 10 } });

describe('needs', () => {
  it('have one spelling and one order', () => {
    expect(read([{ resource: 'disk/', amount: 3 }, '/a//./b/', { resource: 'a/b', mode: 'shared' }])).toEqual([
      { resource: 'a/b', mode: 'exclusive' },
      { resource: 'disk', mode: 'counted', amount: 3, capacity: 10 },
    ]);
  });

  it.each([
    [[], '1 to 64 resources'],
    [null, 'must be an object'],
    ['/', 'must be a path'],
    ['a/../b', 'none of them ".."'],
    ['x'.repeat(513), '1 to 512 characters'],
    [{ resource: 'a', mdoe: 'shared' }, 'mode'],
    [{ resource: 'a', mode: 'read' }, 'exclusive, shared, counted'],
    [{ resource: 'a', mode: 'shared', amount: 1 }, 'cannot go with'],
    [{ resource: 'constructor', amount: 1 }, 'has no capacity'],
    [{ resource: 'disk', amount: 11 }, 'from 1 to 10'],
    [['disk', { resource: 'disk', amount: 1 }], 'twice'],
  ])('are refused with their cause: case %#', (given, cause) => {
    expect(() => read(given)).toThrow(cause);
  });

  it('are owned by whoever owns the path or one that contains it', () => {
    const owns = (owned: string) => ownsAny([owned], read('logs/app/today'));
    expect(['/logs/', 'logs/app/today', 'logs/ap', 'logs/app/today/x'].map(owns)).toEqual([true, true, false, false]);
  });
});
