import { setMaxListeners } from 'node:events';
import type { Bus, Delivery } from '#bus';
import { agentsOf, type Environment, type ExecutorInfo, type Project, type RouteConfig, type Settings } from '#config';
import { IdMaker } from '#events';
import { setAside, TOPICS, type Beat, type Outgoing, type Topic } from '#flows';
import type { HotState } from '#state';
import { Batcher, log, messageOf, reportFailure } from '#support';
import { Counts, Mask, type Tracer } from '#telemetry';
import { Inbox } from './inbox.js';

/** One running tier. */
export interface Tier {
  /** It can do its work now. */
  readonly ready: boolean;
  /** False once only a restart will help. */
  readonly alive: boolean;
  /** Takes no new work and finishes what it has; once `hurry` aborts, hands that back instead. */
  stop(hurry: AbortSignal): Promise<void>;
}

const TRANSIENT = new Set(Object.values<Topic>(TOPICS).flatMap(({ name, transient }) => (transient ? [name] : [])));

const UNHURRIED_GAP_MS = 20;

/** What every tier in a process shares. It holds no credentials of tools and no ledger. */
export class Platform {
  readonly inbox: Inbox;
  readonly counts = new Counts();
  readonly mask: Mask;
  /** Unset while tracing is off. */
  tracer: Tracer | undefined;
  /** For events that nobody looks up by a generated id, so no signing key is needed. */
  readonly ids = new IdMaker();
  /** Agents that this process hosts, which its router need not wait to hear from. */
  readonly localAgents = new Set<string>();
  /** What those agents declare, to check changes against. */
  readonly executors: ExecutorInfo[] = [];
  /** The routes in force, which the API may have changed since the files were written. */
  routes: readonly RouteConfig[];
  private readonly reloadListeners: ((project: Project, previous: Project) => unknown)[] = [];
  private readonly unhurried = new Batcher<Outgoing>(
    async (all) => void (await Promise.all(new Set(all.map((one) => this.send(one))))),
    { gapMs: UNHURRIED_GAP_MS, parallel: Infinity },
  );

  constructor(
    private current: Project,
    readonly environment: Environment,
    readonly bus: Bus,
    readonly hot: HotState,
    /** Aborts when the process stops waiting for servers. */
    readonly closing: AbortSignal,
    hasAddresses: boolean,
  ) {
    this.routes = current.routes;
    this.mask = new Mask(current.settings.mask);
    this.inbox = new Inbox(bus, hasAddresses);
    setMaxListeners(0, closing);
  }

  /** The files as they last stood when valid. */
  get project(): Project {
    return this.current;
  }

  /** Called after each valid change to the files. A listener that throws or rejects is logged, and fails alone. */
  onReload(listener: (project: Project, previous: Project) => unknown): void {
    this.reloadListeners.push(listener);
  }

  reload(project: Project): void {
    const previous = this.current;
    this.current = project;
    for (const listener of this.reloadListeners)
      this.inBackground('apply the changed files', new Promise((resolve) => resolve(listener(project, previous))));
  }

  get settings(): Settings {
    return this.project.settings;
  }

  /** Every agent that a route, the settings or a host names. */
  agentNames(hosts: readonly Beat[]): string[] {
    const named = [...agentsOf(this.routes), ...agentsOf(this.project.routes), ...Object.keys(this.settings.agents)];
    return [...new Set([...named, ...this.localAgents, ...hosts.flatMap(({ agents }) => agents)])].sort();
  }

  send({ topic, message, key }: Outgoing): Promise<void> {
    return this.bus.publish(topic, message, key);
  }

  /** For a message that nobody waits for, and so can wait for company. */
  sendUnhurried(outgoing: Outgoing): Promise<unknown> {
    return this.unhurried.join(outgoing);
  }

  /** For a message whose loss something else makes good. */
  hint(outgoing: Outgoing): void {
    this.inBackground('send a message', this.send(outgoing));
  }

  inBackground(what: string, work: Promise<unknown>): void {
    work.catch((error: unknown) => this.closing.aborted || reportFailure(what, error));
  }

  /** The deliveries that can be decoded, with their values. The others are set aside, and their partition moves on. */
  decode<T>(deliveries: readonly Delivery[], decode: (message: string) => T): [T, Delivery][] {
    const decoded: [T, Delivery][] = [];
    for (const delivery of deliveries) {
      try {
        if (delivery.undecodable) throw new TypeError('It is not in the format of the bus.');
        decoded.push([decode(delivery.message), delivery]);
      } catch (error) {
        this.setAside(delivery, error);
      }
    }
    return decoded;
  }

  setAside(delivery: Delivery, error: unknown): void {
    const { topic, position, undecodable, message } = delivery;
    log.error({ topic, position, cause: (error as Error).name }, 'A record could not be handled');
    if (TRANSIENT.has(topic)) return delivery.ack();
    const letter = setAside(
      this.ids.next(),
      { topic, position, bytes: undecodable ?? Buffer.from(message) },
      messageOf(error),
    );
    this.inBackground(
      'set a record aside',
      this.send(letter).then(() => delivery.ack()),
    );
  }
}
