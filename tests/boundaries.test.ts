import { Program, ROOT } from '#dev/rig';

// Through a process of its own, since jest cannot load the linter's configuration.
const LINT = `
  import { ESLint } from 'eslint';
  const parserOptions = { project: false };
  const rules = { '@typescript-eslint/no-floating-promises': 'off', '@typescript-eslint/no-misused-promises': 'off' };
  const eslint = new ESLint({ overrideConfig: { languageOptions: { parserOptions }, rules } });
  const refused = [];
  for (const [filePath, code] of JSON.parse(process.argv[1])) {
    const [{ messages }] = await eslint.lintText(code, { filePath });
    refused.push(messages.some(({ ruleId }) => ruleId?.startsWith('no-restricted-')));
  }
  console.log(JSON.stringify(refused));`;

const CASES = [
  ['apps/tool-proxy/src/x.ts', "import '#tools';", false],
  ['apps/gateway/src/x.ts', "import '#tools';", true],
  ['apps/router/src/x.ts', "await import('#tools');", true],
  ['libs/host/src/x.ts', "import '../../tools/src/index.js';", true],
  ['libs/sdk/src/x.ts', "import '#apps/tool-proxy';", true],
  ['libs/host/src/x.ts', "import '#ledger';", true],
  ['libs/flows/src/x.ts', "import '@nestjs/common';", true],
  ['libs/flows/src/x.ts', "import '#events';", false],
];

it('lint keeps tools to the tool-proxy, the ledger from the host, and drivers from the rules', async () => {
  const linter = new Program(['--input-type=module', '-e', LINT, JSON.stringify(CASES)], { cwd: ROOT });
  expect([await linter.exited, linter.stderr]).toEqual([0, '']);
  expect(JSON.parse(linter.stdout)).toEqual(CASES.map(([, , refused]) => refused));
});
