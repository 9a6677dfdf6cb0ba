import { hasEnded, PLATFORM_SOURCE, type EventRecord } from '#events';
import { poll, sleep } from '#support';
import type { Client } from '../load/client.js';
import { progress } from '../runs/report.js';
import { check, type Findings } from './check.js';
import { seenOf, type Case, type Evidence } from './evidence.js';

/** What has not moved for this long, with everything mended, is stuck or lost. */
const PATIENCE_MS = 90_000;
/** A verdict stands only if the downstream then hears nothing for this long. */
const QUIET_MS = 3000;
const MAX_LOOK_UPS = 1000;

/** Reads the records until nothing is open or nothing moves, and judges the run. `heardAt` is the latest write's time. */
export async function settle(client: Client, evidence: Evidence, heardAt: () => number): Promise<Findings> {
  let [since, fewest, movedAt] = [0, Infinity, Date.now()];
  for (;;) {
    await poll(PATIENCE_MS, () => Date.now() - heardAt() > QUIET_MS || undefined);
    const startedAt = Date.now();
    for await (const page of client.pages<EventRecord>(`/v1/events?since=${since}`))
      for (const record of page) file(evidence.cases.get(record.correlationId!), record);
    const findings = check(evidence);
    const keys = new Set(
      findings.violations.flatMap(({ rule, key }) => (rule === 'lost' || rule === 'stuck' ? key : [])),
    );
    const open = [...keys].map((key) => evidence.cases.get(key)!);
    if (open.length === 0 && heardAt() < startedAt) return findings;
    if (open.length < fewest) [fewest, movedAt] = [open.length, Date.now()];
    else if (Date.now() - movedAt > PATIENCE_MS) {
      for (const one of open.slice(0, MAX_LOOK_UPS)) await lookUp(client, one);
      return check(evidence);
    }
    progress(`Waiting for ${open.length} jobs`);
    since = open.reduce((first, { begunAt }) => Math.min(first, begunAt), startedAt);
    await sleep(2000);
  }
}

function file(one: Case | undefined, record: EventRecord): void {
  if (!one || record.source === PLATFORM_SOURCE) return;
  one.records = [...one.records.filter(({ eventId }) => eventId !== record.eventId), seenOf(record)];
}

/** A list shows no event that is still on the bus. One that no router has seen at all stays without a record. */
async function lookUp(client: Client, one: Case): Promise<void> {
  for (const id of one.acknowledged) {
    if (one.records.some(({ eventId, status }) => eventId === id && hasEnded(status))) continue;
    const { status, body } = await client.request<EventRecord>('GET', `/v1/events/${id}`);
    if (status === 200 && body.status !== 'accepted') file(one, body);
  }
}
