import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

export const KEY = 'agent-reach/idempotency-key';
export const EVENT_ID = 'agent-reach/event-id';

const clients = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

/** The official client. `legacy` keeps it to the 2025 protocol. */
export async function connect(url, key, mode = 'auto') {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  clients.push(client);
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }));
  return client;
}
