import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** A stand-in for the ticket service, on loopback. Like the real one, it wants a token and honours Idempotency-Key. */
export async function startTicketService(token, onTicket) {
  const tickets = new Map();

  async function answer(request) {
    const route = `${request.method} ${request.url}`;
    if (request.url === '/healthz') return [200, { status: 'ok' }];
    if (route !== 'POST /tickets') return [404, { error: `There is no ${route}.` }];
    if (request.headers.authorization !== `Bearer ${token}`) return [401, { error: 'The token is wrong.' }];
    const { title } = await json(request);
    const key = request.headers['idempotency-key'] ?? Symbol();
    if (!tickets.has(key)) {
      tickets.set(key, { id: `T-${tickets.size + 1}`, title });
      onTicket(tickets.get(key));
    }
    return [201, tickets.get(key)];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error) => [400, { error: error.message }]);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
