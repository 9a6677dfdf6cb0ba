import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '#dev/infra';
import { keyOf } from '../load/events.js';
import { assertIsolated } from './isolation.js';
import { PeerPrograms, PEERS } from './peers.js';
import type { Ground, System, Workload } from './system.js';

const SERVER = join(PEERS, `node_modules/@restatedev/restate-server-linux-${process.arch}/bin/restate-server`);
const COMPLETED = `SELECT count(*) AS count FROM sys_invocation_status
  WHERE target_handler_name = 'handle' AND status = 'completed' AND completion_result = 'success'`;

async function post(url: string, body: object): Promise<unknown> {
  const headers = { 'content-type': 'application/json', accept: 'application/json' };
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url} answered ${await response.text()}`);
  return response.json();
}

export async function startRestate(ground: Ground, workload: Workload): Promise<System> {
  assertIsolated();
  const dir = mkdtempSync(join(tmpdir(), 'restate-'));
  ground.defer(() => rmSync(dir, { recursive: true, force: true }));
  const [port, adminPort, nodePort, servicePort] = [
    await freePort(),
    await freePort(),
    await freePort(),
    await freePort(),
  ];
  const [ingress, admin] = [`http://127.0.0.1:${port}`, `http://127.0.0.1:${adminPort}`];
  const programs = new PeerPrograms(ground);
  const server = programs.spawn('restate', [SERVER], {
    RESTATE_BASE_DIR: dir,
    RESTATE_LISTEN_MODE: 'tcp',
    RESTATE_BIND_ADDRESS: `127.0.0.1:${nodePort}`,
    RESTATE_ADVERTISED_ADDRESS: `http://127.0.0.1:${nodePort}`,
    RESTATE_INGRESS__BIND_ADDRESS: `127.0.0.1:${port}`,
    RESTATE_ADMIN__BIND_ADDRESS: `127.0.0.1:${adminPort}`,
    RESTATE_DEFAULT_NUM_PARTITIONS: '1',
    RESTATE_DISABLE_TELEMETRY: 'true',
    RESTATE_DISABLE_PROMETHEUS: 'true',
    RESTATE_LOG_FILTER: 'warn',
  });
  await programs.start('restate', workload, ['app'], {
    RESTATE_INGRESS_URL: ingress,
    RESTATE_SERVICE_PORT: String(servicePort),
  });

  const recorded = async (): Promise<number> =>
    ((await post(`${admin}/query`, { query: COMPLETED })) as { rows: [{ count: number }] }).rows[0].count;
  const register = (): Promise<unknown> => post(`${admin}/deployments`, { uri: `http://127.0.0.1:${servicePort}` });
  await programs.untilReady(server, () =>
    register()
      .then(recorded)
      .then(
        () => true,
        () => false,
      ),
  );

  const isDone = async (key: string): Promise<boolean> => {
    const response = await fetch(`${ingress}/restate/invocation/events/handle/${key}/output`);
    await response.arrayBuffer();
    return response.ok;
  };
  return {
    processes: () => programs.processes,
    door: (kind) =>
      kind === 'one'
        ? { port, path: '/events/handle/send', headers: (n) => `idempotency-key: ${keyOf(n)}\r\n` }
        : { port, path: '/events/fanOut/send', headers: () => '' },
    hasRecorded: async (keys) => (await Promise.all(keys.map(isDone))).every(Boolean),
    recorded,
    logs: () => programs.output,
  };
}
