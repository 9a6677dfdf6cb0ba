import { functionNames } from './function-names.js';

it('gives every tool a name of its own that model APIs accept', () => {
  const toolIds = ['a.b', 'a_b', 'crm.search', 'crm.查找', 'crm.删除', `${'x'.repeat(70)}1`, `${'x'.repeat(70)}2`];
  const names = functionNames(toolIds);
  expect([...names.values()]).toEqual(toolIds);
  for (const name of names.keys()) expect(name).toMatch(/^[a-zA-Z0-9_-]{1,64}$/);
  expect([names.get('a_b'), names.get('crm_search')]).toEqual(['a_b', 'crm.search']);
});
