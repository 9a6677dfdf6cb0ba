import js from '@eslint/js';
import tseslint from 'typescript-eslint';

const TOOLS = {
  regex: '^#(tools|apps/tool-proxy)$',
  message: 'Only the tool-proxy may resolve tool secrets or call tools.',
};
const LEDGER = { regex: '^(#ledger|typeorm|pg)$', message: 'The executor-host has no ledger login.' };
const APPS = { regex: '^#apps/', message: 'Tiers talk over the bus; only the launcher imports them.' };
const DEV = { regex: '^#dev/', message: 'Development tools are not shipped.' };
const INSIDE = { regex: '^(\\.\\./)+([\\w-]+/){1,2}src/', message: 'Import another project by its #name.' };
const IO = {
  regex: '^(@nestjs/|typeorm|pg$|ioredis|kafkajs|undici|fastify|#(bus|state|ledger|platform)$)',
  message: 'Rules import neither Nest nor a driver.',
};
const RULES = [
  'json',
  'events',
  'match',
  'templates',
  'flows',
  'idempotency',
  'budgets',
  'calls',
  'runtime',
  'triggers',
  'team',
  'commons',
];

/** no-restricted-imports does not see import(), so each pattern is also a syntax rule. */
const forbid = (files, ...patterns) => ({
  files,
  ignores: ['**/*.test.ts', '**/test/**'],
  rules: {
    'no-restricted-imports': ['error', { patterns }],
    'no-restricted-syntax': [
      'error',
      ...patterns.map(({ regex, message }) => ({
        selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\u002F')}/]`,
        message,
      })),
    ],
  },
});

export default tseslint.config(
  { ignores: ['dist', '.nx', '**/node_modules', '**/.reach'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      'no-undef': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['{apps,libs,tools}/*/src/**/*.{ts,tsx}'],
    ignores: ['**/*.test.ts', '**/test/**'],
    languageOptions: {
      parserOptions: {
        project: ['./tsconfig.json', './apps/console/tsconfig.json'],
        tsconfigRootDir: import.meta.dirname,
      },
    },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
    },
  },
  forbid(['{apps,libs}/*/src/**'], TOOLS, APPS, DEV, INSIDE),
  forbid(['apps/tool-proxy/src/**'], APPS, DEV, INSIDE),
  forbid(['{apps/executor-host,libs/host}/src/**'], TOOLS, LEDGER, APPS, DEV, INSIDE),
  forbid(['libs/launcher/src/**'], { ...TOOLS, regex: '^#tools$' }, DEV, INSIDE),
  forbid([`libs/{${RULES}}/src/**`], TOOLS, IO, APPS, DEV, INSIDE),
);
