import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '#dev/infra';
import { Api } from './api.js';
import { dropNamespace } from './namespace.js';
import { Program, REACH } from './process.js';
import { writeProject, type Files } from './project.js';

export const TIERS = ['gateway', 'router', 'executor-host', 'tool-proxy'] as const;
export type Tier = (typeof TIERS)[number];
export const MODES = ['embedded', 'kafka'] as const;
export type Mode = (typeof MODES)[number];

export interface InstallOptions {
  mode: Mode;
  /** A project's folder, or its files. */
  project: string | Files;
  env?: NodeJS.ProcessEnv;
  /** The REACH_ variables of the servers; default those that the test run has started. */
  servers?: NodeJS.ProcessEnv;
  /** Flags for Node itself. */
  nodeArgs?: string[];
}

export interface Replica extends Program {
  /** Unset for the one process of embedded mode. */
  tier: Tier | undefined;
  url: string;
}

/** The built program, run as users run it: one embedded process, or a process per tier in a namespace of its own. */
export class Install {
  readonly replicas: Replica[] = [];
  readonly dir: string;
  readonly data = mkdtempSync(join(tmpdir(), 'reach-data-'));
  readonly namespace = `t${randomBytes(5).toString('hex')}`;
  readonly env: NodeJS.ProcessEnv;
  readonly api: Api;

  private constructor(
    readonly options: InstallOptions,
    private readonly port: number,
  ) {
    const { mode, project, env, servers = testServers() } = options;
    this.dir = typeof project === 'string' ? project : writeProject(project);
    this.api = new Api(`http://127.0.0.1:${port}`, randomBytes(16).toString('hex'));
    this.env = {
      REACH_ADMIN_KEY: this.api.key,
      ...(mode === 'kafka' && { ...servers, REACH_NAMESPACE: this.namespace }),
      ...env,
    };
  }

  /** With nothing running yet. */
  static async create(options: InstallOptions): Promise<Install> {
    return new Install(options, await freePort());
  }

  static async start(options: InstallOptions): Promise<Install> {
    const install = await Install.create(options);
    try {
      await install.startAll();
    } catch (error) {
      await install.close();
      throw error;
    }
    return install;
  }

  async startAll(): Promise<void> {
    await Promise.all(this.options.mode === 'embedded' ? [this.add()] : TIERS.map((tier) => this.add(tier)));
  }

  /** Starts a process and does not wait for it. The first live gateway has the port of `api`. */
  async spawn(tier?: Tier, { args = [], env }: { args?: string[]; env?: NodeJS.ProcessEnv } = {}): Promise<Replica> {
    const takesMainPort = (tier ?? 'gateway') === 'gateway' && !this.live().some(({ url }) => url === this.api.url);
    const port = takesMainPort ? this.port : await freePort();
    const command = [
      ...(this.options.nodeArgs ?? []),
      REACH,
      'start',
      ...(tier ? [tier] : []),
      '--dir',
      this.dir,
      '--data',
      this.data,
      '--port',
      String(port),
      ...args,
    ];
    const noLedger = tier === 'executor-host' && { REACH_DATABASE_URL: undefined, REACH_SIGNING_KEY: undefined };
    const replica = Object.assign(new Program(command, { env: { ...this.env, ...noLedger, ...env } }), {
      tier,
      url: `http://127.0.0.1:${port}`,
    });
    this.replicas.push(replica);
    return replica;
  }

  /** Starts a process and waits until it is ready. */
  async add(...options: Parameters<Install['spawn']>): Promise<Replica> {
    const replica = await this.spawn(...options);
    await replica.printed(/is ready at/);
    return replica;
  }

  /** The running processes, or those that do a tier's work. */
  live(tier?: Tier): Replica[] {
    return this.replicas.filter((replica) => !replica.hasExited && (!tier || (replica.tier ?? tier) === tier));
  }

  /** What every process has logged, also those that have ended. */
  get logs(): string {
    return this.replicas.map(({ stderr }) => stderr).join('');
  }

  async killAll(signal?: NodeJS.Signals): Promise<void> {
    await Promise.all(this.live().map((replica) => replica.kill(signal)));
  }

  async close(): Promise<void> {
    await this.killAll();
    if (this.options.mode === 'kafka' && !this.options.servers) await dropNamespace(this.env);
    rmSync(this.data, { recursive: true, force: true });
    if (typeof this.options.project !== 'string') rmSync(this.dir, { recursive: true, force: true });
  }
}

function testServers(): NodeJS.ProcessEnv {
  const { TEST_KAFKA_BROKERS, TEST_REDIS_URL, TEST_DATABASE_URL } = process.env;
  return {
    REACH_KAFKA_BROKERS: TEST_KAFKA_BROKERS,
    REACH_REDIS_URL: TEST_REDIS_URL,
    REACH_DATABASE_URL: TEST_DATABASE_URL,
  };
}
