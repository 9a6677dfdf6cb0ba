import { rmSync } from 'node:fs';
import { writeProject } from '#dev/rig';
import { loadProject } from './project.js';

async function load(files) {
  const dir = writeProject({ 'routes.json': { routes: [] }, ...files });
  return loadProject(dir).finally(() => rmSync(dir, { recursive: true }));
}
const tools = { 'tools.json': { tools: [{ toolId: 'web', type: 'web' }] } };

it('loads sources, and none where there is no file', async () => {
  const yaml =
    'sources:\n  - name: news\n    url: https://site.test/\n    fields: [{ name: id, selectors: [/items/0/id] }]';
  expect((await load({ ...tools, 'sources.yaml': yaml })).sources).toMatchObject([{ name: 'news' }]);
  expect((await load({})).sources).toEqual([]);
});

it('names the place and cause of each mistake', async () => {
  const source = { name: 'a', url: 'https://site.test/' };
  const wrong = { ...source, url: 'site.test', profile: 'p', fields: [{ name: 'x', selectors: ['p', '//p['] }] };
  const { problems } = await load({ ...tools, 'sources.json': { sources: [source, wrong] } }).catch((error) => error);
  expect(problems.map(({ place }) => place.path)).toEqual(
    ['name', 'url', 'profile', 'fields[0].selectors[1]'].map((key) => `sources[1].${key}`),
  );
  await expect(load({ 'sources.json': { sources: [source] } })).rejects.toThrow(/sources\.json.*needs a web tool/);
  await expect(load({ ...tools, 'sources.json': { sources: [{ ...source, interval: 1 }] } })).rejects.toThrow(
    /interval/,
  );
});

it.each([
  [{ schedule: '61 * * * *' }, /schedule.*cron expression/],
  [{ schedule: '@every 0s' }, /schedule.*@every 90s/],
  [{ schedule: '@daily', intervalSec: 5 }, /not both/],
  [{ fields: [{ name: 'p' }, { name: 'p' }] }, /fields\[1\]\.name.*already used/],
])('refuses %j', (wrong, cause) =>
  expect(
    load({ ...tools, 'sources.json': { sources: [{ name: 'a', url: 'https://site.test/', ...wrong }] } }),
  ).rejects.toThrow(cause),
);
