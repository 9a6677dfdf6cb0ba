#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addKeyCommands, addRouteCommands } from './control-commands.js';
import { CommandError, EXIT } from './errors.js';
import {
  addConfirmCommands,
  addDeadCommands,
  addEventCommands,
  addPauseCommands,
  addToolCommands,
} from './operator-commands.js';
import { apiCommand, wholeNumber } from './options.js';
import { plainLines } from './terminal/text.js';
import { addTeamCommands } from './team-commands.js';
import { addWebCommands } from './web-commands.js';

const { version } = createRequire(import.meta.url)('agent-reach/package.json') as { version: string };
const program = new Command('reach').description('The layer between AI agents and the world.').version(version);

// Each command is loaded when it is run, so that the others start quickly.
program
  .command('init')
  .description('write a small working project')
  .argument('[dir]', 'its folder', '.')
  .option('--json', 'print JSON')
  .action(async (dir: string, options) => (await import('./commands/init.js')).init(dir, options));

program
  .command('check')
  .description("validate a project and its routes' samples, and show each route's worst case")
  .option('--dir <dir>', 'the project folder', '.')
  .option('--json', 'print JSON')
  .action(async (options) => (await import('./commands/check.js')).check(options));

program
  .command('start')
  .description('run the named tiers, or all four in one process')
  .argument('[tiers...]', 'gateway, router, executor-host, tool-proxy')
  .option('--dir <dir>', 'the project folder', '.')
  .option('--port <port>', 'default REACH_PORT, or 8080')
  .option('--data <dir>', 'where embedded mode keeps its data; default DIR/.reach')
  .option('--agents <names>', 'host only these agents, separated by commas')
  .action(async (tiers: string[], options) => (await import('./commands/start.js')).start(tiers, options));

program
  .command('migrate')
  .description('bring the ledger in PostgreSQL up to this release, and exit')
  .action(async () => (await import('./commands/migrate.js')).migrate());

addEventCommands(program);
addDeadCommands(program);
addConfirmCommands(program);
addPauseCommands(program);
addToolCommands(program);
addWebCommands(program);

apiCommand(program, 'agents', 'list agents, their hosts and the work that waits for them').action(async (options) =>
  (await import('./commands/agents.js')).agents(options),
);

addTeamCommands(program);
addRouteCommands(program);
addKeyCommands(program);
apiCommand(program, 'tail', 'print events live, as they end or begin to wait')
  .option('--status <status>', 'only events with this status')
  .option('--type <eventType>', 'only events of this type')
  .option('--source <source>', 'only events from this source')
  .option('--correlation-id <id>', 'only events with this correlationId')
  .option('--biz-key <key>', 'only events with this bizKey')
  .option('--route <routeId>', 'only events that took this route')
  .option('--agent <name>', 'only events with a run of this agent')
  .option('--count <count>', 'exit after this many', wholeNumber)
  .action(async (options) => (await import('./commands/tail.js')).tail(options));

// A reader such as `head` has left. 141 is what a shell reports for a program ended by SIGPIPE.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit(141);
});

try {
  await program.parseAsync();
} catch (error) {
  const isExpected =
    error instanceof CommandError || (error instanceof Error && /^(Setup|Config)Error$/.test(error.name));
  console.error(isExpected ? plainLines(error.message) : error);
  // Output to a pipe may still be queued, and exiting would drop it.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(EXIT.failed)));
}
