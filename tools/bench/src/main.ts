import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError } from 'commander';
import { kafkaJars } from '#dev/infra';
import { exitOnSignals } from './ground.js';
import { fail, floorsTable, jsonLine, resultsTable, wideTable } from './report.js';
import { runIsolated, whyNotIsolated } from './systems/isolation.js';
import { installPeers } from './systems/peers.js';
import { isOurs, OURS, SYSTEMS, WORKLOADS, type SystemName, type Workload } from './systems/system.js';
import { trial, type Plan, type Result } from './trial.js';
import { CASES, runCase, type WideResult } from './wide/run.js';

interface Options {
  quick?: boolean;
  json?: boolean;
  profile?: boolean;
  systems?: SystemName[];
  workloads?: Workload[];
  seconds?: number;
  warmUp?: number;
  runs?: number;
  connections: number;
  pages?: string;
  wide?: true | string[];
  scale: number;
}

const among =
  (known: readonly string[]) =>
  (list: string): string[] => {
    const unknown = list.split(',').find((name) => !known.includes(name));
    if (unknown !== undefined) throw new InvalidArgumentError(`"${unknown}" is not one of ${known.join(', ')}.`);
    return list.split(',');
  };

function positive(text: string): number {
  if (!(Number(text) > 0 && Number(text) < Infinity)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

const whole = (text: string): number => Math.ceil(positive(text));

const command = new Command('npm run bench --')
  .option('--quick', 'one short run of each')
  .option('--json', 'a line of JSON for each result; tables go to standard error')
  .option('--systems <names>', SYSTEMS.join(), among(SYSTEMS))
  .option('--workloads <names>', WORKLOADS.join(), among(WORKLOADS))
  .option('--seconds <n>', 'length of a run (default: 20, or 5 with --quick)', positive)
  .option('--warm-up <n>', 'seconds of load before the runs (default: as --seconds, at most 15)', positive)
  .option('--runs <n>', 'runs, of which the median counts (default: 3, or 1 with --quick)', whole)
  .option('--connections <n>', 'of the sender, where a request holds one event', whole, 256)
  .option('--profile', 'write profiles/*.cpuprofile for our processes, and print their top functions')
  .option('--pages <folder>', 'measure text extraction on these labelled pages instead')
  .option(
    '--wide [cases]',
    `other shapes of work, each at two sizes: ${Object.keys(CASES).join(', ')}`,
    among(Object.keys(CASES)),
  )
  .option('--scale <n>', 'multiplies the sizes of --wide', positive, 1)
  .parse();
const options = command.opts<Options>();

if (options.pages) {
  await (await import('./extraction.js')).benchExtraction(options.pages);
  process.exit();
}

const { quick, json, profile = false, connections, seconds = quick ? 5 : 20, runs = quick ? 1 : 3 } = options;
const warmUpSeconds = options.warmUp ?? Math.min(seconds, options.wide ? 10 * options.scale : 15, 15);
const plan: Plan = { seconds, warmUpSeconds, runs, connections, profile };
const show = json ? console.error : console.log;

async function attempt<T extends object>(what: string, work: () => Promise<T[]>): Promise<T[]> {
  console.error(`Running ${what}`);
  try {
    const results = await work();
    if (json) for (const result of results) console.log(jsonLine(result));
    return results;
  } catch (error) {
    fail(what, error);
    return [];
  }
}

async function isolatedTrial(...args: Parameters<typeof trial>): Promise<Result> {
  // Nothing can be fetched from inside.
  if (args[1] === 'source') await kafkaJars();
  const program = fileURLToPath(new URL('isolated-trial.js', import.meta.url));
  return JSON.parse(await runIsolated([program, JSON.stringify(args)])) as Result;
}

async function compare(systems: readonly SystemName[]): Promise<void> {
  if (!systems.every(isOurs)) installPeers();
  const obstacle = systems.includes('restate') ? whyNotIsolated() : undefined;
  if (obstacle !== undefined)
    console.error(`Restate is left out: it needs a network namespace of its own. ${obstacle}`);
  const results: Result[] = [];
  for (const workload of options.workloads ?? WORKLOADS) {
    for (const system of systems.filter((name) => name !== 'restate' || obstacle === undefined)) {
      const run = system === 'restate' ? isolatedTrial : trial;
      results.push(...(await attempt(`${workload} on ${system}`, async () => [await run(system, workload, plan)])));
    }
  }
  show(`\n${resultsTable(results)}\n\n${floorsTable(results)}`);
}

async function goWide(names: string[], systems: readonly SystemName[]): Promise<void> {
  if (!systems.every(isOurs)) command.error(`error: --wide runs only on ${OURS.join(' and ')}`);
  const results: WideResult[] = [];
  for (const system of systems) {
    for (const name of names) {
      if (CASES[name]!.countsProcesses && system !== 'reach')
        console.error(`Left out: ${name} needs several processes`);
      else results.push(...(await attempt(`${name} on ${system}`, () => runCase(name, system, plan, options.scale))));
    }
  }
  show(`\n${wideTable(results)}`);
}

exitOnSignals();
show(`${cpus().length} × ${cpus()[0]?.model} (${process.arch}), Node ${process.versions.node}`);
const { wide, systems } = options;
await (wide ? goWide(wide === true ? Object.keys(CASES) : wide, systems ?? ['reach']) : compare(systems ?? SYSTEMS));
