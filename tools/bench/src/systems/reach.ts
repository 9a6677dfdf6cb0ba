import { createInterface } from 'node:readline';
import { Install, type Files, type Replica } from '#dev/rig';
import { firstIdAt } from '#events';
import type { RecordFilter } from '#ledger';
import type { Behaviour } from '../inside/agents.js';
import type { Commands } from '../inside/tap.js';
import { EVENT_TYPE } from '../load/events.js';
import type { HttpDoor } from '../load/feeds.js';
import type { Processes } from '../usage.js';
import type { Ground, System, SystemName } from './system.js';

const inside = (file: string): string => new URL(`../inside/${file}`, import.meta.url).href;

/** How a project differs from one route to one no-op agent, on default settings. */
export interface Setup {
  agents?: string[];
  behaviour?: Behaviour;
  routes?: object[];
  tool?: object;
  settings?: object;
  files?: Files;
  env?: NodeJS.ProcessEnv;
}

export const HTTP_WRITE = { type: 'http', endpoint: '${env.BENCH_SERVICE_URL}/write' };

export function routeTo(agent: string, eventType = EVENT_TYPE): object {
  return { routeId: eventType, matchWhen: { eventType }, targets: [{ agent }] };
}

/** One trigger, called `trigger`, whose signals are the standard events. */
export function triggered(trigger: object): Setup {
  return {
    settings: { triggers: [{ triggerId: 'trigger', eventType: EVENT_TYPE, bizKey: '${payload.bizKey}', ...trigger }] },
  };
}

export function projectOf({ agents = ['agent'], behaviour, routes, tool, settings = {}, files }: Setup): Files {
  const args = JSON.stringify([agents, { calls: tool !== undefined, ...behaviour }]);
  return {
    'reach.config.json': settings,
    'routes.json': JSON.stringify({ routes: routes ?? [routeTo('agent')] }),
    'tools.json': { tools: tool ? [{ toolId: 'tool', ...tool }] : [] },
    ...(agents.length > 0 && {
      'executors/agents.mjs': `import { agents } from '${inside('agents.js')}';\nexport default agents(...${args});\n`,
    }),
    ...files,
  };
}

/** The built program, started as users start it. */
export class Reach implements System {
  /** Which records count as completions. Seeded ones are older than this system. */
  private readonly completed: RecordFilter = { statuses: ['succeeded', 'duplicate'], afterId: firstIdAt(Date.now()) };
  private readonly answers = new Map<Replica, AsyncIterator<string>>();

  private constructor(readonly install: Install) {}

  static async start(name: SystemName, ground: Ground, setup: Setup): Promise<Reach> {
    const { infra, env } = ground;
    const install = await Install.create({
      mode: name === 'reach' ? 'kafka' : 'embedded',
      project: projectOf(setup),
      servers: infra.env,
      env: { ...env, ...setup.env },
      nodeArgs: ['--import', inside('tap.js')],
    });
    ground.defer(() => install.close());
    await install.startAll();
    return new Reach(install);
  }

  processes(): Processes {
    const processes: Processes = {};
    for (const { tier, pid } of this.install.live()) (processes[tier ?? 'reach'] ??= []).push(pid);
    return processes;
  }

  door(kind: 'one' | 'bulk'): HttpDoor {
    const { url, key } = this.install.api;
    const authorization = `authorization: Bearer ${key}\r\n`;
    const path = kind === 'one' ? '/v1/events' : '/v1/events/batch';
    return { port: Number(new URL(url).port), path, headers: () => authorization };
  }

  hasRecorded(keys: string[]): Promise<boolean> {
    return this.ask('hasAll', [keys, this.completed]);
  }

  recorded(): Promise<number> {
    return this.ask('count', [this.completed]);
  }

  logs(): string {
    return this.install.logs;
  }

  /** Runs a command of the tap. One at a time for each process. */
  async ask<Name extends keyof Commands>(
    name: Name,
    args: Parameters<Commands[Name]>,
    replica = this.install.live('gateway')[0]!,
  ): Promise<Awaited<ReturnType<Commands[Name]>>> {
    const { stdin, stdout } = replica.child;
    if (!this.answers.has(replica)) this.answers.set(replica, createInterface(stdout!)[Symbol.asyncIterator]());
    stdin!.write(`${JSON.stringify([name, ...args])}\n`);
    for (;;) {
      const line = await this.answers.get(replica)!.next();
      if (line.done) throw new Error(`The process ended while it was asked to ${name}.`);
      if (!line.value.startsWith('tap ')) continue;
      const { value, error } = JSON.parse(line.value.slice(4)) as { value: never; error?: string };
      if (error) throw new Error(error);
      return value;
    }
  }
}
