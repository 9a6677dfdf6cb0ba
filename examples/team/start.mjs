// Runs one workload as a team and under two fixed assignments, on an embedded platform, and prints how each did.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { AGENTS, FAILING } from './roster.mjs';
import { countCorrupted, jobsFor, writeFiles } from './workload.mjs';

const USAGE = 'Usage: node examples/team/start.mjs [--jobs 300] [--think-ms 200] [--seed 1] [--no-claims] [--json]';

function readOptions() {
  const [text, flag] = [(value) => ({ type: 'string', default: value }), { type: 'boolean' }];
  const options = { jobs: text('300'), 'think-ms': text('200'), seed: text('1'), 'no-claims': flag, json: flag };
  try {
    const { values } = parseArgs({ options });
    if (!/^[1-9]\d{0,3}$/.test(values.jobs)) throw new Error('--jobs must be from 1 to 9999.');
    if (!/^\d{1,4}$/.test(values['think-ms'])) throw new Error('--think-ms must be from 0 to 9999.');
    return values;
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const options = readOptions();
const jobs = jobsFor(Number(options.jobs), options.seed);

const turns = new Map();
function nextInTurn({ role }) {
  const able = AGENTS.filter(({ capabilities }) => capabilities.includes(role));
  turns.set(able[0], (turns.get(able[0]) ?? -1) + 1);
  return able[turns.get(able[0]) % able.length].name;
}

/** Who gets a job. The team goes first, so it has no record to start from and no warmed-up process. */
const WAYS = { team: () => undefined, 'fixed by owner': ({ owner }) => owner, 'fixed in turn': nextInTurn };

async function api(path, body) {
  const headers = { authorization: `Bearer ${client.apiKey}` };
  const response = await fetch(client.url + path, {
    method: body ? 'POST' : 'GET',
    headers,
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} answered ${await response.text()}`);
  return response.json();
}

async function ended({ eventId }) {
  for (; ; await sleep(100)) {
    const record = await api(`/v1/events/${eventId}`);
    if (!['accepted', 'running', 'waiting'].includes(record.status)) return record;
  }
}

async function measure(way, assign) {
  writeFiles(process.env.TEAM_FILES, jobs);
  const events = jobs.map((job) => {
    const payload = { ...job, agent: assign(job), thinkMs: Number(options['think-ms']), claims: !options['no-claims'] };
    return { eventType: payload.agent ? 'ASSIGNED' : 'OFFERED', source: 'example', payload };
  });
  const startedAt = Date.now();
  const records = [];
  for (const item of (await api('/v1/events/batch', events)).items) records.push(await ended(item));
  const done = records.filter(({ status }) => status === 'succeeded');
  // The clock stops at the last success, so time spent on tasks that were doomed counts against nobody.
  const endedAt = Math.max(
    startedAt + 1,
    ...done.map(({ timeline }) => Math.max(...timeline.map((span) => span.endedAt))),
  );
  const seconds = (endedAt - startedAt) / 1000;
  return {
    way,
    completed: done.length,
    seconds,
    perSecond: done.length / seconds,
    corruptedFiles: countCorrupted(
      process.env.TEAM_FILES,
      jobs,
      done.map(({ payload }) => payload),
    ),
    givenToFailing: records.filter(({ runs }) => runs.some(({ agent }) => agent === FAILING)).length,
  };
}

function print({ results, messages, failures }) {
  const [team, ...fixed] = results;
  const row = (first, ...cells) =>
    console.log(first.padEnd(16) + cells.map((cell) => String(cell).padStart(17)).join(''));
  const saved = (sent, otherwise) => `${Math.round(100 * (1 - sent / otherwise))}%`;
  row('', 'completed', 'seconds', 'per second', 'corrupted files', `sent to ${FAILING}`);
  for (const { way, completed, seconds, perSecond, corruptedFiles, givenToFailing } of results)
    row(way, `${completed}/${jobs.length}`, seconds.toFixed(1), perSecond.toFixed(1), corruptedFiles, givenToFailing);
  const { rounds, invitations, replies, ifUnmerged, ifUncapped, ifBroadcast } = messages;
  console.log(`
Completed work per second: ${fixed.map(({ way, perSecond }) => `${(team.perSecond / perSecond).toFixed(2)}x ${way}`).join(', ')}.
Messages: ${invitations} invitations and ${replies} replies in ${rounds} rounds, ${saved(invitations, ifUncapped)} fewer than
asking every candidate with room about each task (${ifUncapped} invitations). Step by step:
  the cap of five saves ${saved(ifUnmerged, ifUncapped)} (${ifUnmerged} left)
  merged rounds save ${saved(invitations, ifUnmerged)} of those (${invitations} left)
Asking every capable agent, with room or not, would take ${ifBroadcast}.`);
  for (const { agents, count, reason } of failures.reasons)
    console.log(`The team remembers ${count} failures by ${agents.join(', ')}: ${reason}`);
}

for (const name of ['REACH_KAFKA_BROKERS', 'REACH_REDIS_URL', 'REACH_DATABASE_URL']) delete process.env[name];
process.env.REACH_LOG_LEVEL ??= 'error';
const folder = mkdtempSync(join(tmpdir(), 'reach-team-'));
process.env.TEAM_FILES = join(folder, 'files');
process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
const configPath = fileURLToPath(new URL('.', import.meta.url));
// The log level is read when the SDK loads.
const { ReachClient } = await import('agent-reach/sdk');
const client = new ReachClient({ configPath, data: join(folder, 'data'), port: 0 });

await client.start();
while ((await api('/v1/directory')).items.length < AGENTS.length) await sleep(50);
const results = [];
for (const [way, assign] of Object.entries(WAYS)) {
  console.error(`Running ${jobs.length} jobs: ${way}...`);
  results.push(await measure(way, assign));
}
const report = {
  results,
  messages: await api('/v1/negotiations/summary'),
  failures: await api(`/v1/memory/failures?agent=${FAILING}`),
};
if (options.json) console.log(JSON.stringify(report));
else print(report);
await client.stop();
process.exit();
