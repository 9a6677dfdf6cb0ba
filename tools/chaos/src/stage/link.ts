import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

const HOST = '127.0.0.1';

/** A loopback proxy in front of one server, so that the network between the tiers and it can fail. */
export class Link {
  private state: 'open' | 'cut' | 'stalled' = 'open';
  /** Each socket, and the one that its bytes go to. */
  private readonly peers = new Map<Socket, Socket>();
  private readonly server = createServer({ noDelay: true }, (client) => this.join(client));

  private constructor(private readonly targetPort: number) {}

  static async to(port: number): Promise<Link> {
    const link = new Link(port);
    await once(link.server.listen({ port: 0, host: HOST, backlog: 4096 }), 'listening');
    return link;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  /** Breaks every connection, and each new one until it is mended. */
  cut(): void {
    this.state = 'cut';
    for (const socket of this.peers.keys()) socket.destroy();
  }

  /** Lets nothing through and tells nobody. Once it is mended the bytes arrive, late, even if their sender has gone. */
  stall(): void {
    this.state = 'stalled';
    for (const socket of this.peers.keys()) socket.unpipe().pause();
  }

  mend(): void {
    if (this.state === 'stalled') for (const [from, to] of this.peers) from.pipe(to);
    this.state = 'open';
  }

  private join(client: Socket): void {
    if (this.state === 'cut') return void client.destroy();
    const server = connect({ host: HOST, port: this.targetPort, noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      this.peers.set(from, to);
      from.on('error', () => to.destroy());
      from.on('close', () => {
        this.peers.delete(from);
        to.destroySoon();
      });
      if (this.state === 'open') from.pipe(to);
    }
  }
}
