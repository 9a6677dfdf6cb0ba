import { toolMeaningFindings } from './tools.js';

const http = { toolId: 'undo', type: 'http', endpoint: 'https://api.example.com/x' };
const quota = { key: '${payload.user}', perKey: 1 };
const all = [
  http,
  { ...http, toolId: 'sell', quota },
  { toolId: 'shop', type: 'mcp', command: ['server'], tools: [{ name: 'sell', quota }] },
];
const sold = { toolId: 'sell', once: '${result.id}', key: '${result.user}' };
const found = (change, more = {}) =>
  toolMeaningFindings({ ...http, ...more, givesBack: { ...sold, ...change } }, all).map(
    ({ path, message }) => `${path.join('.')}: ${message}`,
  );

it.each(['sell', 'shop.sell'])('accepts a share of the quota of %s', (toolId) => {
  expect(found({ toolId })).toEqual([]);
});

it.each([
  [{ toolId: 'undo' }, {}, /^givesBack.toolId: .* with a quota/],
  [{ key: undefined }, {}, /^givesBack: .* has a key/],
  [{ name: 'a' }, {}, /^givesBack.name: .* has no name/],
  [{ once: '${env.KEY}' }, {}, /^givesBack.once: .* cannot be used here/],
  [{}, { method: 'GET' }, /applies to writes/],
])('finds the problem in %j %j', (change, more, problem) => {
  expect(found(change, more)).toEqual([expect.stringMatching(problem)]);
});
