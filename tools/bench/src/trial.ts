import { sleep } from '#support';
import { onFreshGround, SERVERS } from './ground.js';
import { BULK_SIZE, createSourceTopic, httpFeed, kafkaFeed, SOURCE_TOPIC } from './load/feeds.js';
import { Sender, type Load } from './load/sender.js';
import type { Sink } from './load/sink.js';
import { Meter, serverProcesses, type Run } from './meter.js';
import { profiled } from './profile.js';
import { mapValues, medianBy, percentile, total, type ByProcess } from './stats.js';
import { startPeer } from './systems/peers.js';
import { HTTP_WRITE, Reach, triggered } from './systems/reach.js';
import { startRestate } from './systems/restate.js';
import { isOurs, type Ground, type System, type SystemName, type Workload } from './systems/system.js';

const LATENCY_RATE = 850;
const CALL_RATE = 200;
const BULK_CONNECTIONS = 8;

export interface Plan {
  seconds: number;
  warmUpSeconds: number;
  runs: number;
  connections: number;
  profile: boolean;
}

export interface Result {
  system: SystemName;
  workload: Workload;
  eventsPerSec: number;
  cpuUsPerEvent: number;
  /** Null for batches, and where the system could not keep up with the open loop. */
  p50Ms: number | null;
  p99Ms: number | null;
  pssMb: number;
  runsPerSec: number[];
  cpuUsByProcess: ByProcess;
  pssMbByProcess: ByProcess;
  harnessUsPerEvent: number;
  /** Of our own systems only. */
  callP50Ms?: number;
  idlePercentByProcess?: ByProcess;
  restartMs?: number;
}

function start(name: SystemName, ground: Ground, workload: Workload): Promise<System> {
  const brokers = ground.infra.env.REACH_KAFKA_BROKERS?.split(',');
  const setups = {
    route: {},
    bulk: {},
    tool: { tool: HTTP_WRITE },
    source: triggered({ type: 'kafka', topic: SOURCE_TOPIC, brokers }),
  };
  if (isOurs(name)) return Reach.start(name, ground, setups[workload]);
  return name === 'restate' ? startRestate(ground, workload) : startPeer(name, ground, workload);
}

/** One workload on one system, from its start on empty servers to its end. */
export function trial(name: SystemName, workload: Workload, plan: Plan): Promise<Result> {
  const servers = { ...SERVERS[name], ...(workload === 'source' && { kafka: 1 as const }) };
  return onFreshGround(servers, async (ground, sink) => {
    const brokers = ground.infra.env.REACH_KAFKA_BROKERS!;
    if (workload === 'source') await createSourceTopic(brokers);
    const system = await start(name, ground, workload);
    const feed =
      workload === 'source'
        ? await kafkaFeed(brokers)
        : workload === 'bulk'
          ? httpFeed(system.door('bulk'), BULK_CONNECTIONS, BULK_SIZE)
          : httpFeed(system.door('one'), plan.connections);
    ground.defer(() => feed.close());
    const load: Load = { calls: (events) => (workload === 'tool' ? events : 0) };
    const sender = new Sender(feed, sink, load);
    const meter = new Meter(system, sink, { ...system.processes(), ...serverProcesses(ground.infra.all) });

    const floods = async (): Promise<Run[]> => {
      const runs: Run[] = [];
      while (runs.length < plan.runs) runs.push(await meter.flood(sender, { seconds: plan.seconds }));
      return runs;
    };
    const pace = async (perSec: number): Promise<Pick<Sink, 'latenciesUs' | 'callsUs'> | undefined> => {
      Object.assign(sink, { latenciesUs: [], callsUs: [] });
      const keptUp = await sender.pace(perSec, plan.seconds);
      await meter.settle(sender.sent, load);
      return keptUp ? sink : undefined;
    };

    await meter.flood(sender, { seconds: plan.warmUpSeconds });
    const reach = system instanceof Reach ? system : undefined;
    const runs = await (reach && plan.profile ? profiled(reach, `${name}.${workload}`, floods) : floods());
    const run = medianBy(runs, ({ perSec }) => perSec);
    const paced = feed.batch === 1 ? await pace(LATENCY_RATE) : undefined;
    const result: Result = {
      system: name,
      workload,
      eventsPerSec: run.perSec,
      cpuUsPerEvent: total(run.cpuUsPerItem),
      p50Ms: paced ? percentile(paced.latenciesUs, 50) / 1000 : null,
      p99Ms: paced ? percentile(paced.latenciesUs, 99) / 1000 : null,
      pssMb: Math.max(...runs.map(({ pssMb }) => total(pssMb))),
      runsPerSec: runs.map(({ perSec }) => perSec),
      cpuUsByProcess: run.cpuUsPerItem,
      pssMbByProcess: mapValues(run.pssMb, (_mb, process) => Math.max(...runs.map(({ pssMb }) => pssMb[process]!))),
      harnessUsPerEvent: run.harnessUsPerItem,
    };
    if (reach && workload === 'tool') result.callP50Ms = percentile((await pace(CALL_RATE))?.callsUs ?? [], 50) / 1000;
    if (reach && workload === 'route') result.idlePercentByProcess = await idlePercent(meter, plan);
    if (reach && workload === 'route' && name === 'reach-embedded') result.restartMs = await restartMs(reach);
    return result;
  });
}

/** Of one core, after a pause in which the garbage of the load is collected. */
async function idlePercent(meter: Meter, { seconds, runs, warmUpSeconds }: Plan): Promise<ByProcess> {
  await sleep(warmUpSeconds * 1000);
  const { cpuUsPerItem, perSec } = await meter.time(() => sleep(runs * seconds * 1000).then(() => [1, meter.read()]));
  return mapValues(cpuUsPerItem, (us) => (us * perSec) / 10_000);
}

/** After an orderly stop, on the data that the runs have left, and without the tap. */
async function restartMs({ install }: Reach): Promise<number> {
  await install.killAll('SIGTERM');
  install.options.nodeArgs = [];
  const startedAt = performance.now();
  const replica = await install.spawn();
  let readyAt = NaN;
  replica.child.stdout!.on('data', (text: string) => text.includes('is ready at') && (readyAt = performance.now()));
  await replica.printed(/is ready at/);
  return readyAt - startedAt;
}
