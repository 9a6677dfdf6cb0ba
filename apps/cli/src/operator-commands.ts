import { Argument, Option, type Command } from 'commander';
import { apiCommand, durationMs, listCommand, pastTime, positiveNumber, wholeNumber } from './options.js';

const waitOption = (what: string): Option =>
  new Option('--wait [time]', `wait until ${what}`).preset('30s').argParser(durationMs);

const traceCommand = (parent: Command, usage: string, description: string): Command =>
  apiCommand(parent, usage, description)
    .addOption(waitOption('the event and its children have ended'))
    .option('--limit <count>', 'the most children to show', wholeNumber, 50)
    .action(async (id: string, options) => (await import('./commands/trace.js')).trace(id, options));

export function addEventCommands(program: Command): void {
  apiCommand(program, 'send [input]', 'send events: by options, as JSON text, or from a file or standard input (-)')
    .addOption(waitOption('the one event has ended, and show its timeline'))
    .option('--idempotency-key <key>', 'makes it safe to send the same input again')
    .addOption(
      new Option('--retry-for <time>', 'give up once the gateway has been busy or away this long')
        .default(300_000, '5m')
        .argParser(durationMs),
    )
    .optionsGroup('Fields, for events that lack them:')
    .option('--type <type>', 'eventType')
    .option('--source <source>', 'with --type, default cli')
    .option('--payload <json>', 'a JSON object')
    .option('--biz-key <key>', 'the business identity that duplicates share')
    .option('--event-id <id>', 'your own id for the event')
    .option('--correlation-id <id>', 'inherited by all that follows from it')
    .option('--order-key <key>', 'events that share it run one at a time, in order')
    .option('--priority <priority>', 'high, normal or low')
    .option('--deliver-at <time>', 'ISO 8601 or epoch milliseconds')
    .action(async (input: string | undefined, options) => (await import('./commands/send.js')).send(input, options));
  traceCommand(program, 'trace <id>', "show an event's timeline, with its children");
  apiCommand(program, 'cancel <id>', 'cancel an event and those that follow from it').action(
    async (id: string, options) => (await import('./commands/cancel.js')).cancel(id, options),
  );
}

const filtered = (command: Command): Command =>
  command
    .optionsGroup('Filter:')
    .option('--status <status>', 'dead or manual; for a replay also unrouted')
    .option('--agent <name>', 'an agent among its targets')
    .option('--route <id>', 'the route that it took')
    .option('--type <type>', 'its eventType')
    .option('--code <code>', 'the code of the error that it ended with')
    .option('--correlation-id <id>', 'its correlationId')
    .option('--biz-key <key>', 'its bizKey')
    .option('--since <time>', 'accepted from then on: an age such as 2h, or ISO 8601', pastTime)
    .option('--until <time>', 'accepted before then', pastTime)
    .optionsGroup('Options:');

export function addDeadCommands(program: Command): void {
  const dead = program.command('dead').description('list, show, replay, discard or resolve dead letters');
  filtered(listCommand(dead, 'list dead and manual events, newest first')).action(async (options) =>
    (await import('./commands/dead.js')).list(options),
  );
  traceCommand(dead, 'show <id>', 'show one, with its timeline');
  const order = (action: 'replay' | 'discard' | 'resolve', description: string): Command =>
    filtered(apiCommand(dead, `${action} [ids...]`, description))
      .option('--all', 'every dead letter that passes the filter')
      .option('--rate <count>', 'events a second', positiveNumber)
      .option('--detach', 'place the order and do not follow it')
      .action(async (ids: string[], options) => (await import('./commands/dead.js')).order(action, ids, options));
  order('replay', 'run again the targets that did not succeed');
  order('discard', 'give them up; they end as dropped');
  order('resolve', 'say whether a write of unknown outcome happened, and replay its event')
    .option('--happened', 'it did: do not send it again')
    .option('--resend', 'it did not: send it again')
    .option('--result <json>', 'with --happened, what the executor is told that the write returned');
}

export function addConfirmCommands(program: Command): void {
  const confirm = program.command('confirm').description('list, approve or reject calls that wait for a person');
  listCommand(confirm, 'list them, oldest first')
    .option('--status <status>', 'pending, approved, rejected, expired or withdrawn', 'pending')
    .option('--correlation-id <id>', "the event's correlationId")
    .action(async (options) => (await import('./commands/confirm.js')).list(options));
  for (const verb of ['approve', 'reject'] as const) {
    apiCommand(confirm, `${verb} <id>`, `${verb} the call`)
      .option('--reason <text>', 'kept with the decision')
      .action(async (id: string, options) => (await import('./commands/confirm.js')).decide(verb, id, options));
  }
}

export function addPauseCommands(program: Command): void {
  for (const verb of ['pause', 'resume'] as const) {
    apiCommand(program, verb, `${verb === 'pause' ? 'hold' : 'release'} the work of an agent, a route or a tool`)
      .addArgument(new Argument('<kind>', 'what it is').choices(['agent', 'route', 'tool']))
      .argument('<id>', 'its name or id')
      .action(async (kind: string, id: string, options) =>
        (await import('./commands/pause.js')).pause(verb, kind, id, options),
      );
  }
}

export function addToolCommands(program: Command): void {
  const tools = program.command('tools').description("list tools and their health, or write their arguments' types");
  apiCommand(tools, 'list', 'list tools, their health, and the timeout that p99 x 1.5 suggests', true).action(
    async (options) => (await import('./commands/tools.js')).tools(options),
  );
  apiCommand(tools, 'types', 'print TypeScript types with which the compiler checks callTool')
    .option('--out <file>', 'write them there, such as reach-tools.d.ts')
    .option('--gateway', "ask the gateway for every tool, and read no project's files")
    .action(async (options) => (await import('./commands/tool-types.js')).toolTypes(options));
}
