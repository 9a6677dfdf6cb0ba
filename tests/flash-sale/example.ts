import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { Api, Program, ROOT, until } from '#dev/rig';

export const FOLDER = join(ROOT, 'examples/flash-sale');
export const START_LIMIT_MS = 600_000;

/** One who uses the shop's server as its page does. */
export class Customer {
  readonly api: Api;

  constructor(
    readonly link: string,
    private readonly admin: Api,
  ) {
    const { origin, hash } = new URL(link);
    this.api = new Api(origin, hash.slice(1));
  }

  act = (action: string, body = {}) => this.api.post(`/api/${action}`, { requestId: randomUUID(), ...body });
  state = async () => (await this.act('state')).body;

  /** The turn, once it has ended. */
  async say(text: string) {
    const { length } = (await this.state()).turns;
    expect((await this.act('say', { text })).status).toBe(200);
    const look = async () => (await this.state()).turns[length];
    await until(`a reply to ${text}`, async () => {
      const turn = await look();
      return turn && !['accepted', 'running', 'waiting'].includes(turn.status);
    });
    // Events and cards are read side by side, so the first state to show the end may have cards from before it.
    return look();
  }

  /** What checkout answered. */
  async buy(couponId: number) {
    const requestId = randomUUID();
    expect((await this.act('buy', { couponId, requestId })).status).toBe(200);
    const query = `/v1/events?status=succeeded&bizKey=${this.api.key.split('.')[0]}:${requestId}`;
    return until('the purchase', async () => (await this.admin.list(query))[0]?.runs[0].output);
  }

  /** Resolves once the card's call has been made. */
  async confirm(cardId: string) {
    expect((await this.act('decide', { cardId, decision: 'approve' })).status).toBe(200);
    const cards = async () => (await this.state()).turns.flatMap((turn) => turn.cards);
    await until('the card', async () => (await cards()).find(({ id }) => id === cardId).status === 'done');
  }
}

/** The example, started by its one command, and reached by what that prints. */
export function example(args: string[], envOf = async () => ({})) {
  let db: pg.Pool;
  const shop = {
    program: undefined as Program,
    a: undefined as Customer,
    b: undefined as Customer,
    admin: undefined as Api,
    rows: async (query: string) => (await db.query(query)).rows,
    statuses: async () => (await shop.rows('SELECT status FROM orders WHERE id <= 4 ORDER BY id')).map((o) => o.status),
  };
  beforeAll(async () => {
    const env = { MODEL_URL: '', MODEL_KEY: '', ...(await envOf()) };
    shop.program = new Program(['examples/flash-sale/start.mjs', ...args], { cwd: ROOT, env });
    const printed = /A: +(\S+)\n.*B: +(\S+)\nConsole: +(\S+)\/ with the key (\S+)\nTables: +psql (\S+)\n/;
    const [, a, b, url, key, connectionString] = await shop.program.printed(printed, START_LIMIT_MS);
    const admin = new Api(url, key);
    Object.assign(shop, { a: new Customer(a, admin), b: new Customer(b, admin), admin });
    db = new pg.Pool({ connectionString });
  }, START_LIMIT_MS);
  afterAll(async () => {
    await db?.end();
    expect(await shop.program.kill('SIGINT')).toBe(0);
    await expect(fetch(shop.admin.url)).rejects.toThrow();
  });
  return shop;
}
