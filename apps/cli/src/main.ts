#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';

const { version } = createRequire(import.meta.url)('agent-reach/package.json') as { version: string };
const program = new Command('reach').description('The layer between AI agents and the world.').version(version);

// Each command is loaded when it is run, so that the others start quickly.
program
  .command('start')
  .description('run the named tiers, or all four in one process')
  .argument('[tiers...]', 'gateway, router, executor-host, tool-proxy')
  .option('--dir <dir>', 'the project folder', '.')
  .option('--port <port>', 'default REACH_PORT, or 8080')
  .option('--data <dir>', 'where embedded mode keeps its data; default DIR/.reach')
  .option('--agents <names>', 'host only these agents, separated by commas')
  .action(async (tiers: string[], options) => (await import('./commands/start.js')).start(tiers, options));

try {
  await program.parseAsync();
} catch (error) {
  const isExpected = error instanceof Error && /^(Setup|Config)Error$/.test(error.name);
  console.error(isExpected ? error.message : error);
  process.exit(1);
}
