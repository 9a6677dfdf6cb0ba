// `npm start`: this project, embedded, with a stand-in for its ticket service. Each start begins with no events.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ReachClient } from 'agent-reach/sdk';
import { startTicketService } from './ticket-service.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const EVENT = {
  eventType: 'USER_MESSAGE',
  source: 'callback.chat',
  bizKey: 'message-1',
  payload: { text: 'My order came broken, I want a refund' },
};

/** The usual port, or any free one if another program has it. */
async function choosePort() {
  const probe = createServer().listen(8080, '127.0.0.1');
  try {
    await once(probe, 'listening');
    await once(probe.close(), 'close');
    return 8080;
  } catch {
    return 0;
  }
}

/** Prints `reach trace` for each event that comes from outside. */
async function showTimelines({ url, apiKey }, ticketsMade, signal) {
  const env = { ...process.env, REACH_URL: url, REACH_API_KEY: apiKey };
  const shown = new Set();
  for (;;) {
    const response = await fetch(`${url}/v1/events?limit=20`, {
      headers: { authorization: `Bearer ${apiKey}` },
      signal,
    });
    const { items = [] } = await response.json();
    for (const { eventId, parentId } of items.reverse()) {
      if (parentId || shown.has(eventId)) continue;
      shown.add(eventId);
      const trace = [here('../../dist/apps/cli/src/main.js'), 'trace', '--wait=20s', '--', eventId];
      const { stdout } = await promisify(execFile)(process.execPath, trace, { env, signal }).catch((failed) => failed);
      if (stdout) console.log(`\n${stdout}\nTickets in the ticket service: ${ticketsMade()}`);
    }
    await sleep(250, undefined, { signal });
  }
}

for (const name of ['REACH_KAFKA_BROKERS', 'REACH_REDIS_URL', 'REACH_DATABASE_URL']) delete process.env[name];
process.env.REACH_LOG_LEVEL ??= 'warn';
let tickets = 0;
process.env.TICKETS_TOKEN = randomUUID();
process.env.TICKETS_URL = await startTicketService(process.env.TICKETS_TOKEN, () => tickets++);

const data = mkdtempSync(join(tmpdir(), 'reach-helpdesk-'));
process.on('exit', () => rmSync(data, { recursive: true, force: true, maxRetries: 3 }));
const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());
const client = new ReachClient({
  configPath: here('.'),
  data,
  port: process.env.REACH_PORT ? undefined : await choosePort(),
});

try {
  console.log('Starting the helpdesk example...');
  await client.start();
  stopping.signal.throwIfAborted();
  console.log(`
The helpdesk is running at ${client.url}. Paste this into another terminal:

curl -sS -w '\\n' '${client.url}/v1/events?wait=10000' \\
  -H 'Authorization: Bearer ${client.apiKey}' \\
  -H 'Content-Type: application/json' \\
  -d '${JSON.stringify(EVENT)}'

The support agent files a complaint, the ticketing agent makes a ticket, and the timeline appears here.
Paste it again: the bizKey is the same, so that event is a duplicate and makes no second ticket.
Ctrl-C stops everything. Each start begins afresh, with a new key.`);
  await showTimelines(client, () => tickets, stopping.signal);
} catch (error) {
  if (!stopping.signal.aborted) {
    console.error(/^(Setup|Config)Error$/.test(error.name) ? error.message : error);
    process.exitCode = 1;
  }
}
await client.stop();
process.exit();
