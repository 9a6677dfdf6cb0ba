import { buildConnector, Client, type Dispatcher } from 'undici';

/**
 * A write that meets a connection just as the server closes it has an unknown outcome. So idle connections are given
 * up before any common server would: after a second, or two seconds before the time that the server announces.
 */
const OPTIONS = { keepAliveTimeout: 1000, keepAliveTimeoutThreshold: 2000, headersTimeout: 0, bodyTimeout: 0 };

/** One connection for each request under way. undici's own pool searches all of them, twice, for every request. */
export class Connections {
  private readonly connect = buildConnector({});
  private readonly kept = new Set<Client>();
  /** By origin. The last to come free is the first to be taken, so those that are not needed time out. */
  private readonly idle = new Map<string, Client[]>();
  private destroyed = false;

  get size(): number {
    return this.kept.size;
  }

  dispatch(options: Dispatcher.DispatchOptions & { origin: string }, handler: Dispatcher.DispatchHandler): void {
    if (this.destroyed) throw new Error('The tools have been closed.');
    const client = this.take(options.origin) ?? this.open(options.origin);
    client.dispatch(options, handler);
    // One that refused the request will never say that it is free.
    this.forgetIfUnused(options.origin, client);
  }

  async destroy(): Promise<void> {
    this.destroyed = true;
    await Promise.all([...this.kept].map((client) => client.destroy()));
  }

  private take(origin: string): Client | undefined {
    const idle = this.idle.get(origin);
    for (let client; (client = idle?.pop());) if (this.kept.has(client)) return client;
    return undefined;
  }

  private open(origin: string): Client {
    const client = new Client(origin, { ...OPTIONS, connect: this.connect });
    this.kept.add(client);
    return client
      .on('drain', () => (client.stats.connected ? this.rest(origin, client) : this.forgetIfUnused(origin, client)))
      .on('disconnect', () => this.forgetIfUnused(origin, client))
      .on('connectionError', () => this.forget(origin, client));
  }

  private rest(origin: string, client: Client): void {
    if (this.kept.has(client) && !this.idle.get(origin)?.push(client)) this.idle.set(origin, [client]);
  }

  private forgetIfUnused(origin: string, client: Client): void {
    if (client.stats.size === 0) this.forget(origin, client);
  }

  private forget(origin: string, client: Client): void {
    this.kept.delete(client);
    const idle = this.idle.get(origin) ?? [];
    while (idle.length > 0 && !this.kept.has(idle[0]!)) idle.shift();
    if (idle.length === 0) this.idle.delete(origin);
  }
}
