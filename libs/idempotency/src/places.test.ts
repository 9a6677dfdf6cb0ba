import { Places } from './places.js';

describe('places', () => {
  it('go to equal content first, whatever the order', () => {
    const places = new Places(['n|b|1', 'n|a|0']);
    expect([places.takeEqual('n', 'b'), places.takeEqual('n', 'b'), places.takeEqual('n', 'a')]).toEqual([
      'n|b|1',
      undefined,
      'n|a|0',
    ]);
  });

  it('give reworded content the earliest unrepeated place, and only then a new one', () => {
    const places = new Places(['n|b|10', 'n|a|2']);
    expect(['x', 'y', 'z'].map((content) => places.takeNext('n', content))).toEqual(['n|a|2', 'n|b|10', 'n|z|11']);
    expect(places.takeNext('other', 'x')).toBe('other|x|0');
  });
});
