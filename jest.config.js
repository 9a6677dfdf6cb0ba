export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/tools', '<rootDir>/tests'],
  testMatch: ['**/*.test.ts'],
  modulePathIgnorePatterns: ['<rootDir>/tools/bench/peers'],
  transform: { '\\.(ts|m?js)$': '<rootDir>/tools/build/jest-transform.cjs' },
  transformIgnorePatterns: [],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'] },
  testEnvironmentOptions: { customExportConditions: ['reach-source', 'node', 'require', 'default'] },
  globalSetup: '<rootDir>/tools/infra/jest-setup.cjs',
  globalTeardown: '<rootDir>/tools/infra/jest-teardown.cjs',
  testTimeout: 60_000,
  // Most of the time goes on waiting for servers and timers, so more workers than cores is quicker.
  maxWorkers: 4,
};
