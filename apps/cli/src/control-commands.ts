import type { Command } from 'commander';
import { apiCommand, listCommand, wholeNumber } from './options.js';

const loadRoutes = (): Promise<typeof import('./commands/routes.js')> => import('./commands/routes.js');
const loadKeys = (): Promise<typeof import('./commands/keys.js')> => import('./commands/keys.js');
/** A list option may be repeated, or hold several values separated by commas. */
const list = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(',').map((s) => s.trim())];

export function addRouteCommands(program: Command): void {
  apiCommand(program, 'apply [file]', "replace the running routes with a file's, or the project folder's")
    .option('--dry-run', 'only show what would change, and which recent events would go elsewhere')
    .option('--last <count>', 'how many events a dry run tries; default 1000', wholeNumber)
    .option('--if-revision <revision>', 'fail unless this revision is in force', wholeNumber)
    .action(async (file, options) => (await import('./commands/apply.js')).apply(file, options));

  const group = program.command('routes').description('show the running routes and their history');
  apiCommand(group, 'list', 'list the routes; with --json, in the form that "apply" reads', true).action(
    async (options) => (await loadRoutes()).list(options),
  );
  apiCommand(group, 'history', 'list revisions, newest first')
    .option('--limit <count>', 'the most to show', wholeNumber, 20)
    .option('--cursor <cursor>', 'go on where an earlier list ended')
    .action(async (options) => (await loadRoutes()).history(options));
  apiCommand(group, 'diff <revision>', 'show what a revision changed')
    .option('--from <revision>', 'default the one before', wholeNumber)
    .action(async (revision, options) => (await loadRoutes()).diff(revision, options));
  apiCommand(group, 'rollback <revision>', "put an earlier revision's routes back in force").action(
    async (revision, options) => (await loadRoutes()).rollback(revision, options),
  );
  apiCommand(group, 'replicas', 'show which revision each gateway and router runs').action(async (options) =>
    (await loadRoutes()).replicas(options),
  );
  apiCommand(group, 'explain <event>', 'show which routes an event, given as JSON, would take and why').action(
    async (event, options) => (await loadRoutes()).explain(event, options),
  );
}

export function addKeyCommands(program: Command): void {
  const group = program.command('keys').description('manage API keys');
  apiCommand(group, 'list', 'list the keys', true).action(async (options) => (await loadKeys()).list(options));
  apiCommand(group, 'create <name>', 'create a key and print it, this once')
    .requiredOption('--scopes <scopes>', 'publish, read, operate, confirm, configure, execute, tools, admin', list)
    .option('--sources <sources>', 'limit it to these sources', list)
    .option('--routes <ids>', 'limit it to these routes', list)
    .option('--agents <names>', 'limit it to these agents', list)
    .option('--tools <ids>', 'limit it to these tools', list)
    .action(async (name, options) => (await loadKeys()).create(name, options));
  apiCommand(group, 'revoke <key>', 'revoke a key, by its name or id').action(async (key, options) =>
    (await loadKeys()).revoke(key, options),
  );
  const audit = program.command('audit').description('show who changed what');
  listCommand(audit, 'list entries, newest first').action(async (options) => (await loadKeys()).audit(options));
}
