import { Batcher } from './batcher.js';
import { deferred } from './time.js';

describe('a batcher', () => {
  it('lets a batch grow while a flush is in flight, and gives each item its own result', async () => {
    const batches: number[][] = [];
    const [begun, held] = [deferred(), deferred()];
    const batcher = new Batcher<number, number>(
      async (items) => {
        batches.push(items);
        begun.resolve();
        await held.promise;
        return items.map((item) => item * 2);
      },
      { maxItems: 2 },
    );
    const results = [batcher.add(1)];
    await begun.promise;
    results.push(batcher.add(2), batcher.add(3), batcher.add(4));
    held.resolve();
    expect(await Promise.all(results)).toEqual([2, 4, 6, 8]);
    expect(batches).toEqual([[1], [2, 3], [4]]);
  });

  it('fails only the batch that failed, and flushes within its gap only when hurried', async () => {
    const batcher = new Batcher<string>(
      ([item]) => (item === 'bad' ? Promise.reject(new Error(item)) : Promise.resolve()),
      { gapMs: 3_600_000 },
    );
    await expect(batcher.add('bad')).rejects.toThrow('bad');
    const next = batcher.add('good');
    batcher.hurry();
    await expect(next).resolves.toBeUndefined();
  });
});
