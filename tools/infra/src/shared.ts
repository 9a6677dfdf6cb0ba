import { chmodSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ownFolder, userFolder, withLock } from './folders.js';
import { makePlan, serversOf, startAll, stopAll, type Plan, type Servers } from './plan.js';
import { freePort, isFree } from './ports.js';

const PLAN = 'plan.json';

function withShared<T>(work: (root: string, plan: Plan | undefined) => Promise<T>): Promise<T> {
  const root = ownFolder(resolve(process.env.REACH_INFRA_DIR || join(userFolder(), 'shared')));
  const file = join(root, PLAN);
  return withLock(file, () =>
    work(root, existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Plan) : undefined),
  );
}

/** Another program may have taken a stopped server's ports. */
async function moveOffTakenPorts(plan: Plan, { kafka, redis, postgres }: Servers): Promise<void> {
  const pairs = [
    [plan.kafka[0], kafka[0]],
    [plan.redis, redis],
    [plan.postgres, postgres],
  ] as const;
  for (const [ports, server] of pairs) {
    if (!ports || server?.pid) continue;
    for (const [name, port] of Object.entries(ports)) {
      if (name !== 'advertised' && !(await isFree(port))) Object.assign(ports, { [name]: await freePort() });
    }
    ports.advertised = ports.port;
  }
}

/** Starts whichever of this user's servers is not running. `fresh` says that none was. */
export function up(): Promise<{ env: Servers['env']; fresh: boolean }> {
  return withShared(async (root, known) => {
    const plan = known ?? (await makePlan({ kafka: 1, redis: true, postgres: true }));
    const before = serversOf(root, plan);
    const fresh = before.all.every((server) => !server.pid);
    await moveOffTakenPorts(plan, before);
    if (process.getuid?.() === 0) chmodSync(root, statSync(root).mode | 0o011);
    writeFileSync(join(root, `${PLAN}.partial`), JSON.stringify(plan), { mode: 0o600 });
    renameSync(join(root, `${PLAN}.partial`), join(root, PLAN));
    const servers = serversOf(root, plan);
    await startAll(servers);
    return { env: servers.env, fresh };
  });
}

/** Stops this user's servers and deletes their data. */
export function down(): Promise<void> {
  return withShared(async (root, plan) => {
    if (!plan) return;
    const servers = serversOf(root, plan);
    await stopAll(servers);
    for (const { dir } of servers.all) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    rmSync(join(root, PLAN));
  });
}
