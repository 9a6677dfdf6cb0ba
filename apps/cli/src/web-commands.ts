import type { Command } from 'commander';
import { apiCommand, durationMs, pastTime, wholeNumber } from './options.js';

const collect = (value: string, earlier: string[]): string[] => [...earlier, value];

export function addWebCommands(program: Command): void {
  program
    .command('extract')
    .description('read the main text and fields of files and pages')
    .argument('<inputs...>', 'files or URLs; - for standard input')
    .option('--json', 'print a line of JSON for each input')
    .option('--field <rule>', 'a required field, as NAME[:TYPE]=SELECTOR; may be repeated', collect, [])
    .option('--allow <range>', 'a private address or CIDR range that may be fetched; may be repeated', collect, [])
    .option('--base <url>', "what a file's links resolve against")
    .option('--timezone <zone>', 'of dates that name none')
    .option('--ocr <languages>', 'read images and scans with tesseract, as in eng+chi_sim')
    .option('--browser [path]', 'run the scripts of an otherwise empty page in Chromium')
    .option('--no-sandbox', "turn Chromium's sandbox off, as root must")
    .option('--timeout <duration>', 'for each input', durationMs, 120_000)
    .action(async (inputs: string[], options) => (await import('./commands/extract.js')).extract(inputs, options));

  addSourceCommands(program.command('web').description('sources, documents, candidates, reviews and reports'));
}

const load = (): Promise<typeof import('./commands/web.js')> => import('./commands/web.js');

const ACTIONS = [
  ['collect', 'sources', 'name', 'visit a source now'],
  ['pause', 'sources', 'name', "stop visiting a source's pages"],
  ['resume', 'sources', 'name', 'visit a paused source again'],
  ['promote', 'candidates', 'id', 'fetch a candidate'],
  ['reject', 'candidates', 'id', 'never fetch a candidate'],
  ['retry', 'reviews', 'id', "read a review's page again"],
  ['dismiss', 'reviews', 'id', 'close a review'],
] as const;

function addSourceCommands(web: Command): void {
  const list = (what: 'documents' | 'candidates' | 'reviews' | 'tasks', description: string): Command =>
    apiCommand(web, what, description)
      .option('--limit <count>', 'the most to show', wholeNumber, 100)
      .option('--cursor <cursor>', 'go on where an earlier list ended')
      .action(async (options) => (await load()).list(what, options));

  apiCommand(web, 'sources', 'list sources and their health', true).action(async (options) =>
    (await load()).sources(options),
  );
  list('documents', 'list stored documents, last changed first')
    .option('--source <name>')
    .option('--query <text>', 'in the title, URL or opening')
    .option('--since <time>', 'changed since, as in 2h', pastTime);
  apiCommand(web, 'document <id>', 'print a document')
    .option('--number <version>', 'an earlier version', wholeNumber)
    .action(async (id: string, options) => (await load()).document(id, options));
  apiCommand(web, 'rate <id>', 'rate a document')
    .argument('<rating>', 'from 1 to 5', wholeNumber)
    .action(async (id: string, rating: number, options) =>
      (await load()).act('documents', id, 'rating', options, { rating }),
    );
  list('candidates', 'list links found in content, best first').option(
    '--status <status>',
    'pending, promoted or rejected',
  );
  list('reviews', 'list pages in which a required field was not found');
  apiCommand(web, 'snapshot <id>', "print a review's page").action(async (id: string, options) =>
    (await load()).snapshot(id, options),
  );
  for (const [verb, kind, argument, description] of ACTIONS) {
    apiCommand(web, `${verb} <${argument}>`, description).action(async (id: string, options) =>
      (await load()).act(kind, id, verb, options),
    );
  }
  list('tasks', 'show the log of fetches')
    .option('--day <day>', 'as in 2027-01-31, in UTC')
    .option('--source <name>')
    .option('--domain <host>')
    .option('--status <status>')
    .option('--archived', 'for a --day more than 30 days ago');
  apiCommand(web, 'report', 'failures and median times by domain')
    .option('--since <time>', 'default 1d', pastTime)
    .action(async (options) => (await load()).report(options));
  apiCommand(web, 'summary', 'the last seven days').action(async (options) => (await load()).summary(options));
}
