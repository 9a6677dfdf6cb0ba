// The crowd: purchase attempts for coupon 1, each an HTTP request to the shop.
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { passFor } from '../shop/passes.mjs';

const CONNECTIONS = 32;
export const CUSTOMERS = 5000;
export const CLICKS = 2 * CUSTOMERS;
export const ATTEMPTS = 2 * CLICKS;

/** Each customer clicks twice, and each click is sent twice. The second click's copy comes much later. */
function* visits() {
  for (let n = 0; n < CUSTOMERS; n++) yield [`buyer-${n}`, ['first', 'first', 'second']];
  for (let n = 0; n < CUSTOMERS; n++) yield [`buyer-${n}`, ['second']];
}

export async function rush(shopUrl) {
  const agent = new Agent({ keepAlive: true });
  async function attempt(customerId, requestId) {
    const headers = { authorization: `Bearer ${passFor(customerId)}` };
    const sent = request(`${shopUrl}/api/buy`, { method: 'POST', agent, headers });
    const [response] = await once(sent.end(JSON.stringify({ couponId: 1, requestId })), 'response');
    const answer = await text(response);
    if (response.statusCode !== 200) throw new Error(`The shop refused an attempt: ${answer}`);
  }
  const crowd = visits();
  async function connection() {
    for (const [customerId, requestIds] of crowd)
      for (const requestId of requestIds) await attempt(customerId, requestId);
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  agent.destroy();
}
