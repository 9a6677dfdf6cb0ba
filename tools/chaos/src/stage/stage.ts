import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startInfra, type Infra } from '#dev/infra';
import { Install, TIERS, type Replica, type Tier } from '#dev/rig';
import { Client } from '../load/client.js';
import { PROJECT } from '../load/project.js';
import { LinkThread, ServiceThread } from './threads.js';

const READY_LIMIT_MS = 180_000;

export interface StageOptions {
  brokers: 1 | 3;
  /** Puts a link in front of every server and the downstream. */
  links?: boolean;
  nodeArgs?: string[];
  envOf?(tier: Tier): NodeJS.ProcessEnv | undefined;
}

export interface Member extends Replica {
  tier: Tier;
  name: string;
  /** The harness ended it. */
  dismissed?: true;
}

/** Private servers, a downstream and the built program, a process to each tier. */
export class Stage {
  readonly members: Member[] = [];
  readonly client: Client;
  private started = 0;

  private constructor(
    private readonly options: StageOptions,
    readonly infra: Infra,
    readonly links: ReadonlyMap<string, LinkThread>,
    readonly service: ServiceThread,
    readonly install: Install,
  ) {
    this.client = new Client(install);
  }

  /** No tier is running when `use` is called, and nothing once it has ended. */
  static async with<T>(options: StageOptions, use: (stage: Stage) => Promise<T>): Promise<T> {
    const links = new Map<string, LinkThread>();
    const advertise = async ({ name, port }: { name: string; port: number }): Promise<number> =>
      options.links ? links.set(name, await LinkThread.to(port)).get(name)!.port : port;
    const infra = await startInfra({ kafka: options.brokers, redis: true, postgres: true, advertise });
    const service = await ServiceThread.start();
    const install = await Install.create({
      mode: 'kafka',
      project: PROJECT,
      servers: infra.env,
      nodeArgs: options.nodeArgs,
      env: { DOWNSTREAM_URL: `http://127.0.0.1:${await advertise({ name: 'downstream', port: service.port })}` },
    });
    try {
      return await use(new Stage(options, infra, links, service, install));
    } finally {
      await install.close();
      await Promise.all([service, ...links.values()].map(({ worker }) => worker.terminate()));
      await infra.down();
    }
  }

  async add(tier: Tier): Promise<Member> {
    const name = `${tier}-${++this.started}`;
    const replica = await this.install.spawn(tier, { env: { REPLICA_NAME: name, ...this.options.envOf?.(tier) } });
    const member = Object.assign(replica, { tier, name });
    this.members.push(member);
    await member.printed(/is ready at/, READY_LIMIT_MS);
    return member;
  }

  async addAll(replicas: number): Promise<void> {
    await Promise.all(TIERS.flatMap((tier) => Array.from({ length: replicas }, () => this.add(tier))));
  }

  live(tier: Tier): Member[] {
    return this.members.filter((member) => member.tier === tier && !member.hasExited);
  }

  /** Those that ended by themselves. */
  get crashed(): Member[] {
    return this.members.filter(({ hasExited, dismissed }) => hasExited && !dismissed);
  }

  saveLogs(dir: string): void {
    for (const { name, stderr } of this.members) writeFileSync(join(dir, `${name}.log`), stderr);
    for (const server of this.infra.all) copyFileSync(join(server.dir, 'log'), join(dir, `${server.name}.log`));
  }
}
