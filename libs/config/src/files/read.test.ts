import { load, NO_ROUTES, problemsOf } from '../test/folder.js';

const JSON_TEXT = `{
  "routes": [
    { "routeId": "来信", "matchWhen": { "payload": { "id": 9223372036854775807, "__proto__": "no" } }, "targets": [] }
  ]
}`;
const YAML_TEXT = `routes:
  - routeId: 来信
    matchWhen:
      payload: { id: 9223372036854775807, __proto__: no }
    targets: []
`;
const ROUTES = [
  { routeId: '来信', matchWhen: { payload: { id: 9223372036854775807n, ['__proto__']: 'no' } }, targets: [] },
];

describe('reading a config file', () => {
  describe.each([
    ['routes.json', JSON_TEXT],
    ['ROUTES.YML', YAML_TEXT],
  ])('%s', (name, text) => {
    it.each([
      ['clean', text],
      ['with a BOM', `\uFEFF${text}`],
      ['with CRLF and blank lines', text.replaceAll('\n', '\r\n\r\n')],
      ['with CR', text.replaceAll('\n', '\r')],
      ['as UTF-16LE', Buffer.from(`\uFEFF${text}`, 'utf16le')],
      ['as UTF-16BE', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
    ])('loads %s', async (_form, content) => {
      expect((await load({ [name]: content })).routes).toEqual(ROUTES);
    });
  });

  it('allows comments, trailing commas and $schema in JSON', async () => {
    const text = JSON_TEXT.replace('{', '// ours\n{ "$schema": "x", /* all */').replace('[] }', '[], },');
    expect((await load({ 'routes.json': text })).routes).toEqual(ROUTES);
  });

  it('expands aliases and merge keys, however often they are used', async () => {
    const more = Array.from({ length: 300 }, (_, n) => `- { routeId: r${n}, <<: *first, level: L2 }`);
    const text = ['routes:', '- &first { routeId: a, matchWhen: {}, targets: [], level: L0 }', ...more].join('\n');
    const { routes } = await load({ 'routes.yaml': text });
    expect(routes[300]).toEqual({ routeId: 'r299', matchWhen: {}, targets: [], level: 'L2' });
  });

  it('reads settings that are all comments as the defaults', async () => {
    expect((await load({ ...NO_ROUTES, 'reach.config.yaml': '# partitions: 3\n' })).settings.partitions).toBe(6);
  });

  const bomb = (level: (alias: string) => string) =>
    [
      'a0: &a0 { k: v }',
      ...Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} ${level(`*a${n},`.repeat(9))}`),
    ].join('\n');

  it.each([
    ['routes.json', '{\n  "routes": []\n  "x": 1 }', /^routes.json:3:3: not valid JSON: comma expected$/],
    [
      'routes.json',
      '{ "routes": [],\n  "routes": [] }',
      /^routes.json:2:3 routes: duplicate key, first set on line 1$/,
    ],
    ['routes.yaml', 'routes: []\nroutes: []', /^routes.yaml:2:1 routes: duplicate key/],
    ['routes.json', '', /^routes.json:1:1 routes: is missing/],
    ['routes.json', '[]', /^routes.json:1:1: must be an object, not a list$/],
    ['routes.json', 'null', /^routes.json:1:1: has no value/],
    ['routes.json', '{"routes": 1e999}', /1:12: not a finite number/],
    [
      'routes.json',
      Buffer.from('{\n"caf\xe9": 1}', 'latin1'),
      /^routes.json:2:5: not valid text; save the file as UTF-8$/,
    ],
    ['routes.json', '['.repeat(100_000), /nested more than 64/],
    ['routes.json', ' '.repeat(4 * 1024 * 1024 + 1), /^routes.json: larger than 4 MiB/],
    ['routes.yaml', 'routes:\n\t- a', /^routes.yaml:2:1: not valid YAML/],
    ['routes.yaml', 'routes: []\n---\nroutes: []', /^routes.yaml:2:1: a file holds only one YAML document$/],
    ['routes.yaml', 'routes: !include x', /not valid YAML: Unresolved tag/],
    ['routes.yaml', 'routes: 01234', /01234 would lose its leading zero/],
    ['routes.yaml', 'routes: &a [*a]', /\*a must come after/],
    ['routes.yaml', '['.repeat(100_000), /nested more than 64/],
    ['routes.yaml', `${'- '.repeat(100_000)}a\nb`, /nested more than 64/],
    ['routes.yaml', bomb((aliases) => `[${aliases}]`), /too many values/],
    ['routes.yaml', bomb((aliases) => `{ <<: [${aliases}] }`), /too many values/],
  ])('refuses a bad %s (%#), naming the cause', async (name, content, cause) => {
    expect(await problemsOf({ [name]: content })).toEqual([expect.stringMatching(cause)]);
  });
});
