// The shop's web server: the page, and POST /api/ACTION for a customer with a pass.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { shopActions } from './actions.mjs';
import { customerOf } from './passes.mjs';
import { Refusal } from './reach-api.mjs';

const MAX_BODY_BYTES = 16_384;
const POLICY = [
  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'",
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
].join('; ');

const file = (name, type) => ({ type, body: readFileSync(new URL(`page/${name}`, import.meta.url)) });
const FILES = new Map([
  ['/', file('index.html', 'text/html')],
  ['/page.js', file('page.js', 'text/javascript')],
  ['/page.css', file('page.css', 'text/css')],
]);

async function act(actions, request) {
  const action = request.method === 'POST' && actions.get(request.url);
  if (!action) throw new Refusal(404, 'There is no such page.');
  const customerId = customerOf(request.headers.authorization?.replace(/^Bearer /, '') ?? '');
  if (!customerId) throw new Refusal(401, 'Open one of the links that the shop printed when it started.');
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
    throw new Refusal(413, `Send a Content-Length of at most ${MAX_BODY_BYTES}.`);
  const body = await json(request).catch(() => undefined);
  if (typeof body !== 'object' || body === null) throw new Refusal(400, 'Send a JSON object.');
  return (await action(customerId, body)) ?? {};
}

/** Resolves to its address. */
export async function startShop(around) {
  const actions = new Map(Object.entries(shopActions(around)).map(([name, action]) => [`/api/${name}`, action]));
  const server = createServer(async (request, response) => {
    const send = (status, type, body) =>
      response
        .writeHead(status, { 'content-type': `${type}; charset=utf-8`, 'content-security-policy': POLICY })
        .end(body);
    const page = request.method === 'GET' && FILES.get(request.url);
    if (page) return send(200, page.type, page.body);
    try {
      send(200, 'application/json', JSON.stringify(await act(actions, request)));
    } catch (error) {
      if (!(error instanceof Refusal)) console.error(error);
      const { status, message } = error instanceof Refusal ? error : { status: 500, message: 'The shop has a fault.' };
      send(status, 'application/json', JSON.stringify({ error: message }));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
