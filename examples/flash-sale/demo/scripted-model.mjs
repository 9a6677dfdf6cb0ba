// NOT A MODEL. It picks a tool by keyword and answers in the format of Chat Completions, so that the example needs no
// account and no network.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const HELP = 'Try "my orders", "coupons", "merchant 1", "order 1", "cancel it", "refund order 2" or "outage".';

/** "It" is the last order that the customer named, which only the session can tell. */
function callFor(said) {
  const text = said.at(-1);
  const orderId = Number([...said.join('\n').matchAll(/order #?(\d{1,9})/g)].at(-1)?.[1]);
  const change = /cancel|refund/.exec(text)?.[0];
  if (change && orderId) return [`orders_${change}`, { orderId }];
  if (/order #?\d/.test(text)) return ['orders_get', { orderId }];
  if (change || text.includes('order')) return ['orders_list', {}];
  if (text.includes('merchant')) return ['merchants_get', { merchantId: Number(/\d{1,9}/.exec(text)?.[0] ?? 1) }];
  return text.includes('coupon') ? ['coupons_list', {}] : undefined;
}

function report(result) {
  if (!result.startsWith('{'))
    return 'I cannot do that. Only your own orders can be cancelled if reserved, or refunded if paid.';
  const { confirmationId, rows } = JSON.parse(result);
  if (confirmationId) return 'Please confirm that on the card.';
  const line = (row) =>
    Object.entries(row)
      .map(([name, value]) => `${name}: ${value}`)
      .join(', ');
  return rows.map(line).join('\n') || 'I found nothing.';
}

/** Undefined to act out an outage. */
function replyTo(messages) {
  if (messages.at(-1).role === 'tool') return { content: report(messages.at(-1).content) };
  const said = messages.filter(({ role }) => role === 'user').map(({ content }) => content.toLowerCase());
  if (said.at(-1).includes('outage')) return undefined;
  const [name, args] = callFor(said) ?? [];
  if (!name) return { content: HELP };
  return { tool_calls: [{ id: 'call_1', type: 'function', function: { name, arguments: JSON.stringify(args) } }] };
}

/** Resolves to its base URL. */
export async function startScriptedModel() {
  const server = createServer(async (request, response) => {
    const message = await json(request)
      .then(({ messages }) => replyTo(messages))
      .catch(() => undefined);
    response.writeHead(message ? 200 : 503, { 'content-type': 'application/json' });
    response.end(JSON.stringify(message ? { choices: [{ message }] } : { error: 'The script has no answer.' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/v1`;
}
