import { Command, InvalidArgumentError } from 'commander';
import { messageOf } from '#support';
import { backlog } from './runs/backlog.js';
import { chaos } from './runs/chaos.js';
import { isolation } from './runs/isolation.js';
import type { Report } from './runs/report.js';
import { soak } from './runs/soak.js';

const numberThat =
  (what: string, fits: (value: number) => boolean) =>
  (text: string): number => {
    if (text.trim() === '' || !fits(Number(text))) throw new InvalidArgumentError(`It must be ${what}.`);
    return Number(text);
  };
const whole = numberThat('a whole number', (value) => Number.isSafeInteger(value) && value >= 0);
const positive = numberThat('above 0', (value) => Number.isFinite(value) && value > 0);

const program = new Command('npm run chaos --');

function command<Options>(name: string, summary: string, run: (options: Options) => Promise<Report>): Command {
  return program
    .command(name, { isDefault: name === 'faults' })
    .description(summary)
    .option('--json', 'print the report as JSON')
    .action(async (options: Options & { json?: boolean }) => {
      const { lines, ...report } = await run(options);
      const text = [...lines, report.passed ? 'PASSED' : 'FAILED'].join('\n');
      if (options.json && !report.passed) console.error(text);
      console.log(options.json ? JSON.stringify(report) : text);
      process.exitCode = report.passed ? 0 : 1;
    });
}

command('faults', 'Break tiers and servers under load, and check every promise (the default)', chaos)
  .option('--seed <n>', 'decides the events and the faults', whole, 1)
  .option('--events <n>', 'distinct events to send, at least', positive, 200_000)
  .option('--faults <n>', 'faults to inflict', whole, 100)
  .option('--seconds <n>', 'time to send them in, if the machine keeps up', positive, 480)
  .option(
    '--brokers <n>',
    'Kafka brokers',
    numberThat('1 or 3', (value) => value === 1 || value === 3),
    3,
  )
  .option('--only <pattern>', 'keep the faults whose name matches, such as "redis|kill-router"', (text) => RegExp(text))
  .option('--without-journal', 'switch the effect journal off, to see the checker fail');
command('isolation', "Slow one agent's tool, and compare the others' latency before and during", isolation)
  .option('--seconds <n>', 'length of each phase', positive, 60)
  .option('--rate <n>', 'events a second for each other agent; the slowed one gets twice that', positive, 50);
command('soak', "Measure how each tier's heap grows under a steady load", soak)
  .option('--hours <n>', 'length, after the warm-up', positive, 0.5)
  .option('--rate <n>', 'events a second', positive, 20)
  .option('--warm-up-events <n>', 'enough to fill every bounded cache', whole, 40_000)
  .option('--seed <n>', 'decides the events', whole, 1);
command('backlog', "Compare each tier's peak memory while a small and a large backlog drain", backlog)
  .option('--small <n>', 'events in the small one', positive, 10_000)
  .option('--large <n>', 'events in the large one', positive, 1_000_000);

// Exiting is what ends the servers and tiers, which a signal alone would leave running.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(2));
await program.parseAsync().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 2;
});
process.stdout.write('', () => process.exit());
