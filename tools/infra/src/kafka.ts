import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ask, HOST } from './ports.js';
import { kafkaJars, run } from './programs.js';
import type { Recipe } from './server.js';

export interface BrokerPorts {
  port: number;
  advertised: number;
  /** Brokers reach one another directly, so a proxy in front cuts off clients only. */
  internal: number;
  controller: number;
}

/** On two cores the optimising compiler and a concurrent collector cost the programs under test more than they save. */
const JVM = ['-Xms256m', '-Xmx1g', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];
const QUIET = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';
/** ApiVersions v0, which a broker answers only once it has joined its cluster. */
const API_VERSIONS = Buffer.from('0000000a0012000000000001ffff', 'hex');

function settings(data: string, brokers: BrokerPorts[], id: number): string {
  const { port, advertised, internal, controller } = brokers[id]!;
  const peers = `INTERNAL://${HOST}:${internal},CONTROLLER://${HOST}:${controller}`;
  return Object.entries({
    'process.roles': 'broker,controller',
    'node.id': id,
    'controller.quorum.voters': brokers.map((broker, index) => `${index}@${HOST}:${broker.controller}`).join(),
    listeners: `CLIENT://${HOST}:${port},${peers}`,
    'advertised.listeners': `CLIENT://${HOST}:${advertised},${peers}`,
    'listener.security.protocol.map': 'CLIENT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT',
    'inter.broker.listener.name': 'INTERNAL',
    'controller.listener.names': 'CONTROLLER',
    'log.dirs': data,
    'auto.create.topics.enable': false,
    'default.replication.factor': brokers.length,
    'min.insync.replicas': Math.min(2, brokers.length),
    'offsets.topic.replication.factor': brokers.length,
    'offsets.topic.num.partitions': brokers.length,
    'group.initial.rebalance.delay.ms': 0,
    'broker.heartbeat.interval.ms': 500,
    'broker.session.timeout.ms': 4000,
    'log.cleaner.dedupe.buffer.size': 4 << 20,
    'log.index.size.max.bytes': 1 << 20,
    'num.network.threads': 2,
    'num.io.threads': 4,
    'socket.send.buffer.bytes': -1,
    'socket.receive.buffer.bytes': -1,
  })
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
}

export function kafkaRecipe(dir: string, clusterId: string, brokers: BrokerPorts[], id: number): Recipe {
  return {
    async prepare() {
      const [file, data] = [join(dir, 'server.properties'), join(dir, 'data')];
      const java = [...JVM, QUIET, '-cp', join(await kafkaJars(), '*')];
      writeFileSync(file, settings(data, brokers, id));
      if (!existsSync(join(data, 'meta.properties'))) {
        await run('java', [...java, 'kafka.tools.StorageTool', 'format', `--cluster-id=${clusterId}`, '-c', file]);
      }
      return { program: 'java', args: [...java, 'kafka.Kafka', file] };
    },
    answers: async () => (await ask(brokers[id]!.port, API_VERSIONS)).length > 0,
  };
}
