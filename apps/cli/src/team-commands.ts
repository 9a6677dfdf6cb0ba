import { InvalidArgumentError, type Command } from 'commander';
import type { Factors } from '#team';
import { apiCommand, listCommand, pastTime, wholeNumber } from './options.js';

/** Adds one `match=0.5,load=0.2` to those before it. */
function weights(text: string, earlier: Partial<Factors>[] = []): Partial<Factors>[] {
  const pairs = text.split(',').map((pair) => {
    const [, name, value] = /^\s*(match|load|success|resources)=(\d{1,3}(?:\.\d+)?)\s*$/.exec(pair) ?? [];
    if (!name) throw new InvalidArgumentError('It must be like match=0.2,load=0.5,success=0.2,resources=0.1.');
    return [name, Number(value)];
  });
  return [...earlier, Object.fromEntries(pairs) as Partial<Factors>];
}

export function addTeamCommands(program: Command): void {
  apiCommand(program, 'directory', "list agents' cards: what each can do, its room and its record")
    .option('--capability <name>', 'only those who can do this')
    .option('--resource <path>', 'only its owners')
    .option('--role <role>', 'only those with this role')
    .option('--has-room', 'only those who could start a task now')
    .action(async (options) => (await import('./commands/team.js')).directory(options));
  listCommand(
    program.command('negotiations').description('list offers of tasks'),
    'list them with their bids, newest first',
  )
    .option('--capability <name>', 'only tasks that need this')
    .option('--agent <name>', 'only those that it won')
    .option('--event-id <id>', "only this event's")
    .action(async (options) => (await import('./commands/team.js')).negotiations(options));
  apiCommand(program, 'simulate', 'replay past negotiations under other weights: completion rate and load spread')
    .option('--weights <list>', 'such as load=0.6,match=0.1; the rest stay as they are; may be repeated', weights)
    .option('--capability <name>', 'only tasks that need this')
    .option('--since <time>', 'tasks accepted from then on: an age such as 2h, or ISO 8601', pastTime)
    .option('--limit <count>', 'how many of the latest negotiations to replay', wholeNumber, 10_000)
    .option('--attempts <count>', 'how often a task may be awarded', wholeNumber, 4)
    .action(async (options) => (await import('./commands/team.js')).simulateHistory(options));
}
