import { pathToFileURL } from 'node:url';
import { messageOf } from '#support';
import { RULES, type Findings } from '../check/check.js';
import type { Case, Evidence } from '../check/evidence.js';
import { settle } from '../check/settle.js';
import { Nemesis } from '../faults/nemesis.js';
import { nameOf, schedule } from '../faults/schedule.js';
import { startApprover } from '../load/approver.js';
import { Load } from '../load/load.js';
import { built } from '../load/project.js';
import { Random } from '../random.js';
import { Stage, type StageOptions } from '../stage/stage.js';
import { keepLogs, keepOffenders } from './post-mortem.js';
import { progress, type Report } from './report.js';

export interface ChaosOptions {
  seed: number;
  events: number;
  faults: number;
  seconds: number;
  brokers: 1 | 3;
  only?: RegExp;
  withoutJournal?: boolean;
}

export function chaos(options: ChaosOptions): Promise<Report> {
  const { seed, faults, only, brokers, withoutJournal } = options;
  const planned = schedule(new Random(seed + 2), faults, only);
  const noJournal = { NODE_OPTIONS: `--import ${pathToFileURL(built('without-journal.js')).href}` };
  const envOf: StageOptions['envOf'] = (tier) => (withoutJournal && tier === 'tool-proxy' ? noJournal : undefined);
  progress(`Seed ${seed}: starting the servers`);
  return Stage.with({ brokers, links: true, envOf }, async (stage) => {
    const nemesis = new Nemesis(stage, planned);
    const evidence = { cases: new Map<string, Case>(), faults: nemesis.faults };
    try {
      await stage.addAll(2);
      const startedAt = Date.now();
      const findings = await play(stage, nemesis, evidence, options);
      const figures = { seed, seconds: Math.round((Date.now() - startedAt) / 1000), ...figuresOf(evidence) };
      return await reportOn(stage, evidence, findings, figures);
    } catch (error) {
      throw new Error(`${messageOf(error)}\nThe logs are in ${keepLogs(stage, evidence)}`, { cause: error });
    }
  });
}

async function play(
  { client, service }: Stage,
  nemesis: Nemesis,
  evidence: Evidence & { cases: Map<string, Case> },
  { seed, events, seconds }: ChaosOptions,
): Promise<Findings> {
  const { cases } = evidence;
  const load = new Load(client, seed, {
    begun: (job) => cases.set(job.key, { job, begunAt: Date.now(), acknowledged: [], writes: [], records: [] }),
    acknowledged: ({ key }, eventId) => cases.get(key)!.acknowledged.push(eventId),
  });
  let heardAt = 0;
  service.onWrite = (write) => {
    cases.get(write.key)!.writes.push(write);
    load.heardOf(write.key);
    heardAt = write.at;
  };
  const approver = startApprover(client, (key) => (cases.get(key)!.approvedAt ??= Date.now()));
  // The load goes on until the last fault is over, so that none meets an idle system.
  await load.run(events / seconds, () => {
    nemesis.reach(load.jobs / events);
    return load.jobs < events || !nemesis.isOver;
  });
  await load.finish();
  progress(`Sent ${load.jobs} events; letting them end`);
  const findings = await settle(client, evidence, () => heardAt);
  await approver.stop();
  return findings;
}

function tally(names: Iterable<string>): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

function figuresOf({ cases, faults }: Evidence): Record<string, unknown> {
  const all = [...cases.values()];
  const writes = all.flatMap((one) => one.writes);
  return {
    events: all.length,
    acknowledged: all.reduce((sum, { acknowledged }) => sum + acknowledged.length, 0),
    kinds: tally(all.map(({ job }) => job.kind)),
    statuses: tally(all.flatMap(({ records }) => records.map(({ status }) => status))),
    writes: tally(writes.map(({ tool, applied }) => (applied ? tool : `${tool}, recognised by its token`))),
    faults: faults.length,
    overlapping: faults.filter((fault, index) => faults.slice(0, index).some(({ to }) => to! > fault.from)).length,
    faultKinds: tally(faults.map(nameOf)),
  };
}

async function reportOn(stage: Stage, evidence: Evidence, findings: Findings, figures: object): Promise<Report> {
  const { violations, manual } = findings;
  const broken = Object.fromEntries(RULES.map((rule) => [rule, violations.filter((one) => one.rule === rule).length]));
  const crashed = stage.crashed.map(({ name }) => name);
  const passed = violations.length === 0 && crashed.length === 0;
  const logs = passed ? undefined : keepLogs(stage, evidence);
  const offenders = logs ? await keepOffenders(stage, evidence, violations, logs) : [];
  const result = { ...figures, manual, violations: broken, crashed, ...(logs && { logs }) };
  const lines = Object.entries(result).map(([name, value]) => `${name.padEnd(13)}${JSON.stringify(value)}`);
  return { passed, ...result, lines: [...offenders, ...lines] };
}
