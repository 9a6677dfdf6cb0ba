import type { Command } from 'commander';
import { durationMs } from './options.js';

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
}
