import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { EventRecord } from '#events';
import { RULES, type Violation } from '../check/check.js';
import type { Evidence } from '../check/evidence.js';
import type { Stage } from '../stage/stage.js';

const KEPT_PER_RULE = 30;
const PRINTED_PER_RULE = 2;

/** Writes the logs and the faults to a new folder. */
export function keepLogs(stage: Stage, { faults }: Evidence): string {
  const dir = mkdtempSync(join(tmpdir(), 'reach-chaos-'));
  stage.saveLogs(dir);
  writeFileSync(join(dir, 'faults.ndjson'), faults.map((fault) => `${JSON.stringify(fault)}\n`).join(''));
  return dir;
}

/** Keeps the first offenders against each rule, with their full records, and returns lines about the very first. */
export async function keepOffenders(
  { client }: Stage,
  { cases }: Evidence,
  violations: readonly Violation[],
  dir: string,
): Promise<string[]> {
  const lines: string[] = [];
  const kept: string[] = [];
  for (const rule of RULES) {
    const offences = violations.filter((violation) => violation.rule === rule).slice(0, KEPT_PER_RULE);
    for (const [index, violation] of offences.entries()) {
      const one = cases.get(violation.key)!;
      const records: EventRecord[] = [];
      for (const id of new Set([...one.acknowledged, ...one.records.map(({ eventId }) => eventId)]))
        records.push((await client.request<EventRecord>('GET', `/v1/events/${id}`)).body);
      kept.push(`${JSON.stringify({ ...violation, ...one, records })}\n`);
      if (index >= PRINTED_PER_RULE) continue;
      const details = [one.job, ...one.writes, ...records].map((item) => `  ${JSON.stringify(item)}`);
      lines.push(`${rule}: ${violation.key}: ${violation.detail}`, ...details);
    }
  }
  writeFileSync(join(dir, 'offenders.ndjson'), kept.join(''));
  return lines;
}
