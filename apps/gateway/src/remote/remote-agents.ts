import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { declaredTool, didYouMean } from '#config';
import { TOPICS } from '#flows';
import { digest } from '#json';
import { Ledger } from '#ledger';
import { HOT, Platform } from '#platform';
import { invalid, Problem } from '../http/problem.js';
import type { Command, LeaseRequest } from './commands.js';
import { Forwarder } from './forwarder.js';
import { Hosting, type DeskNews } from './hosting.js';
import { HEARTBEATS_PER_LEASE, type Leased } from './lease.js';
import { HOLD_MS, LOST, type Reply } from './reply.js';

type Request = { agent: string } & ({ lease: string; command: Command } | { max: number });

/** What forwarding may add to the time for which a request is held. */
const FORWARD_MS = 2000;

/** Hosts the agents whose executors speak HTTP. Any gateway serves any request, whichever holds the task. */
@Injectable()
export class RemoteAgents implements OnModuleDestroy {
  private readonly hostings = new Map<string, Hosting>();
  private readonly forwarder: Forwarder<Request>;
  private prefix: string | undefined;
  private stopping = false;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {
    this.forwarder = new Forwarder(platform, (request) => this.serve(request));
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    await Promise.all([...this.hostings.values()].map((hosting) => hosting.stop()));
    this.forwarder.dismissAll();
  }

  /** `signal` aborts when the executor is no longer there to be answered. */
  async lease(agent: string, request: LeaseRequest, signal: AbortSignal): Promise<Leased[]> {
    const { hot, settings } = this.platform;
    const { requestId, tools } = request;
    const hosting = this.hostingOf(agent, tools);
    const key = requestId === undefined ? undefined : HOT.leased(digest(agent, requestId));
    return hosting.whilePolled(tools, async () => {
      const earlier = key && (await this.leasedUnder(key, agent));
      if (earlier) return earlier;
      const leased = await this.poll(agent, hosting, request, signal);
      if (leased.length === 0) return leased;
      const value = leased.map(({ lease }) => lease).join(' ');
      if (!signal.aborted && (!key || (await hot.setIfAbsent({ key, value, ttlMs: settings.leaseMs })))) return leased;
      // Nobody will get this answer, or a copy of the request was answered first.
      await Promise.all(leased.map(({ lease }) => this.command(agent, lease, { action: 'release' })));
      return (key && (await this.leasedUnder(key, agent))) || [];
    });
  }

  async command(agent: string, lease: string, command: Command): Promise<Reply> {
    const heldMs = command.action === 'ask' ? HOLD_MS : this.platform.settings.leaseMs / HEARTBEATS_PER_LEASE;
    const limitMs = FORWARD_MS + Math.min(heldMs, HOLD_MS);
    return this.forwarder.send(this.holderOf(lease), { agent, lease, command }, limitMs);
  }

  private async poll(
    agent: string,
    hosting: Hosting,
    { max, waitMs }: LeaseRequest,
    signal: AbortSignal,
  ): Promise<Leased[]> {
    const endsAt = performance.now() + waitMs;
    while (max > 0 && !signal.aborted && !this.stopping) {
      const other = hosting.offers.take(max, hosting.spare > 0, performance.now());
      const leased = other
        ? await this.pollAt(other, agent, hosting, max)
        : await hosting.poll(max, endsAt - performance.now(), signal);
      if (leased.length > 0 || performance.now() >= endsAt) return leased;
    }
    return [];
  }

  private async pollAt(address: string, agent: string, hosting: Hosting, max: number): Promise<Leased[]> {
    const { status, body } = await this.forwarder.send(address, { agent, max }, this.platform.settings.leaseMs);
    const leased = status === 200 ? (JSON.parse(body) as Leased[]) : [];
    if (leased.length === 0) hosting.offers.note(address, 0, performance.now());
    return leased;
  }

  /** What an earlier copy of a lease request was given, as far as those leases still hold. */
  private async leasedUnder(key: string, agent: string): Promise<Leased[] | undefined> {
    const leases = (await this.platform.hot.get([key]))[0]?.split(' ');
    if (!leases) return undefined;
    const replies = await Promise.all(leases.map((lease) => this.command(agent, lease, { action: 'task' })));
    return replies.flatMap(({ status, body }, index) => (status === 200 ? { lease: leases[index]!, task: body } : []));
  }

  private async serve(request: Request): Promise<Reply> {
    const hosting = this.hostings.get(request.agent);
    if ('lease' in request) return hosting?.desk.take(request.lease, request.command) ?? LOST;
    const leased = hosting?.spare && !this.stopping ? await hosting.poll(request.max, 0) : [];
    return { status: 200, body: JSON.stringify(leased) };
  }

  /** A lease names its gateway's inbox under a signature, so that an executor cannot have messages sent to any other. */
  private leasePrefix(): string {
    const { address } = this.forwarder;
    return (this.prefix ??= `${address}~${this.ledger.keys.signer.sign('lease', address)}~`);
  }

  private holderOf(lease: string): string {
    if (lease.startsWith(this.leasePrefix())) return this.forwarder.address;
    const [address = '', signature = ''] = lease.length <= 200 ? lease.split('~') : [];
    if (this.ledger.keys.signer.verify('lease', address, signature)) return address;
    throw new Problem(404, 'NOT_FOUND', 'No gateway gave out this lease.');
  }

  private hostingOf(agent: string, tools: readonly string[] = []): Hosting {
    const { platform } = this;
    if (this.stopping) throw new Problem(503, 'NOT_READY', 'This gateway is stopping.');
    const remote = Object.entries(platform.settings.agents).flatMap(([name, { remote }]) => (remote ? name : []));
    if (!remote.includes(agent)) {
      const remedy = didYouMean(agent, remote) || '. Give it "remote": true under "agents" in reach.config.json.';
      throw new Problem(404, 'AGENT_NOT_REMOTE', `No remote agent is named "${agent.slice(0, 256)}"${remedy}`);
    }
    if (platform.localAgents.has(agent))
      throw new Problem(409, 'AGENT_NOT_REMOTE', `This process already hosts "${agent}" with an executor of its own.`);
    const unknown = tools.find((toolId) => !declaredTool(platform.project.tools, toolId));
    if (unknown !== undefined) throw invalid('tools', `there is no tool named "${unknown}".`);
    return this.hostings.get(agent) ?? this.startHosting(agent);
  }

  private startHosting(agent: string): Hosting {
    const { address } = this.forwarder;
    const prefix = this.leasePrefix();
    if (this.hostings.size === 0) {
      this.platform.bus.listen({
        topics: [{ topic: TOPICS.desks }],
        onMessages: (_topic, messages) => {
          for (const news of messages.map((message) => JSON.parse(message) as DeskNews))
            if (news.address !== address) this.hostings.get(news.agent)?.hear(news);
        },
      });
    }
    const hosting = new Hosting(this.platform, agent, address, prefix);
    this.hostings.set(agent, hosting);
    return hosting;
  }
}
