import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { jsonSchemas } from './index.js';
import { manualExamples, route, tool } from './test/folder.js';

const read = (path: string) => readFileSync(path, 'utf8');
const example = (name: string) => parse(manualExamples()[`${name}.yaml`]!);

describe('the JSON Schemas', () => {
  it.each(Object.keys(jsonSchemas()))('%s is current; if not, run "npm run build -- --schemas"', (name) => {
    expect(read(`schemas/${name}`)).toBe(jsonSchemas()[name]);
  });

  it.each([
    [
      'routes',
      example('routes'),
      [{ routes: [route('a', { timeout: 1 })] }, { routes: [route('a', { matchWhen: { source: { $in: 1 } } })] }],
    ],
    [
      'tools',
      example('tools'),
      [{ tools: [tool('a', { statement: 'x' })] }, { tools: [tool('a', { idempotency: 'x' })] }],
    ],
    [
      'reach.config',
      { $schema: 'x', agents: { 客服: { remote: true } } },
      [{ agents: { 'a b': {} } }, { limits: { nesting: 0 } }],
    ],
  ])('tell good %s from bad', (name, good, bad) => {
    const valid = new Ajv({ strictTypes: false, allowMatchingProperties: true }).compile(
      JSON.parse(jsonSchemas()[`${name}.schema.json`]!),
    );
    expect([good, ...bad].map((value) => valid(value))).toEqual([true, false, false]);
  });
});
