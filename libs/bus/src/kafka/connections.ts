import type { Socket } from 'node:net';
import type { ISocketFactoryArgs } from 'kafkajs';
import type { KafkaLogin } from '../port.js';
import { createClient, internal, openSocket } from './client.js';
import type { Broker, Request } from './protocol.js';

interface Pool {
  send(request: Request): Promise<unknown>;
  getConnection(): Promise<{ send(request: Request): Promise<unknown> }>;
}

const KafkaBroker = internal<new (options: object) => Broker>('broker');
const ConnectionPool = internal<new (options: object) => Pool>('network/connectionPool');
const logger = createClient({ brokers: [] }).logger();

const CONNECT_LIMIT_MS = 3000;
/** kafkajs throws away the whole reply to these when one topic or partition in it failed. */
const JUDGED_BY_PARTITION = new Set(['Metadata', 'Fetch', 'ListOffsets', 'CreateTopics', 'Produce']);

class Connection {
  readonly broker: Broker;
  broken = false;
  private socket?: Socket;

  constructor(address: string, clientId: string, { tls, sasl }: KafkaLogin) {
    const [, host, port = 9092] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(address)!;
    const pool = new ConnectionPool({
      host,
      port: Number(port),
      clientId,
      ssl: tls,
      sasl,
      logger,
      connectionTimeout: CONNECT_LIMIT_MS,
      // Enforcing it would poll ten times a second on each connection. `request` sets one timer instead.
      enforceRequestTimeout: false,
      socketFactory: (args: ISocketFactoryArgs) => {
        if (this.broken) throw new Error('The connection was closed');
        return (this.socket = openSocket(args).once('close', () => (this.broken = true)));
      },
    });
    pool.send = async ({ request, response }) => {
      const raw = JUDGED_BY_PARTITION.has(request.apiName);
      const connection = await pool.getConnection();
      return connection.send({ request, response: raw ? { ...response, parse: (decoded) => decoded } : response });
    };
    this.broker = new KafkaBroker({ connectionPool: pool, logger, allowAutoTopicCreation: false });
  }

  /** Fails the request in flight. */
  destroy(reason: string): void {
    this.broken = true;
    this.socket?.destroy(new Error(reason));
  }
}

/** A broker serves one request at a time on a connection, so each request borrows its own and waits behind no other. */
export class Connections {
  private readonly idle = new Map<string, Connection[]>();
  private readonly busy = new Set<Connection>();
  private closed = false;

  constructor(
    private readonly clientId: string,
    private readonly login: KafkaLogin = {},
  ) {}

  async request<T>(address: string, limitMs: number, work: (broker: Broker) => Promise<T>): Promise<T> {
    if (this.closed) throw new Error('The bus is closed');
    const idle = this.idle.get(address) ?? [];
    this.idle.set(address, idle);
    while (idle.at(-1)?.broken) idle.pop();
    const known = idle.pop();
    const connection = known ?? new Connection(address, this.clientId, this.login);
    const timer = setTimeout(() => connection.destroy(`${address} did not answer in ${limitMs} ms`), limitMs);
    this.busy.add(connection);
    let connected = known !== undefined;
    try {
      if (!connected) await connection.broker.connect();
      connected = true;
      return await work(connection.broker);
    } catch (error) {
      if (!connected || (error as Error).name !== 'KafkaJSProtocolError') {
        // Its idle siblings probably share its fate, and each would take a time limit to find out.
        for (const one of [connection, ...idle.splice(0)]) one.destroy('A request failed');
      }
      throw error;
    } finally {
      clearTimeout(timer);
      this.busy.delete(connection);
      if (!connection.broken) idle.push(connection);
    }
  }

  close(): void {
    this.closed = true;
    for (const connection of [...this.busy, ...[...this.idle.values()].flat()]) connection.destroy('The bus is closed');
  }
}
