import { keyAllows, keyReaches } from './access.js';

const key = { name: 'k', tools: ['desk.*', 'crm.search', 'team.*'] };

it('allows ids and whole prefixes, and every tool without a list', () => {
  const toolIds = ['desk.a.b', 'crm.search', 'desk', 'desktop.a', 'crm.search2'];
  expect(toolIds.filter((toolId) => keyAllows(key, toolId))).toEqual(['desk.a.b', 'crm.search']);
  expect([keyAllows({ name: 'k' }, 'any'), keyAllows({ name: 'k', tools: [] }, 'any')]).toEqual([true, false]);
});

it('asks only the servers that could offer an allowed tool', () => {
  expect(['desk', 'crm', 'team.wiki', 'cr', 'erp'].filter((id) => keyReaches(key, id))).toEqual([
    'desk',
    'crm',
    'team.wiki',
  ]);
});
