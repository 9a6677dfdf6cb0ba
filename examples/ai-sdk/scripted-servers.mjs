// NOT A MODEL. This server follows a fixed script in the format of OpenAI's Chat Completions, so that the example runs
// with no account and no network. It also stands in for the shop, whose orders cost as many dollars as their number.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

function nextMove(messages) {
  const orderId = /\d+/.exec(messages.find(({ role }) => role === 'user').content)?.[0];
  const [order, refund] = messages.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content));
  if (!orderId) return { say: 'Which order is this about?' };
  if (!order) return { call: 'orders_get', args: { orderId } };
  if (!refund) return { call: 'orders_refund', args: { orderId, amount: order.total } };
  return {
    say: refund.error
      ? `I could not refund order ${orderId}.`
      : `I have refunded $${order.total} for order ${orderId}.`,
  };
}

function complete({ messages }, response) {
  const { say, call, args } = nextMove(messages);
  const send = (event) => response.write(`data: ${JSON.stringify(event)}\n\n`);
  const toolCall = {
    index: 0,
    id: `call_${messages.length}`,
    function: { name: call, arguments: JSON.stringify(args) },
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const delta of call ? [{ tool_calls: [toolCall] }] : say.split(/(?= )/).map((content) => ({ content })))
    send({ choices: [{ delta }] });
  send({
    choices: [{ delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: 100, completion_tokens: 10 },
  });
  response.end('data: [DONE]\n\n');
}

const server = createServer(async (request, response) => {
  const { method, url } = request;
  const body = method === 'POST' ? await json(request).catch(() => undefined) : undefined;
  console.log(method, url);
  if (url === '/v1/chat/completions' && body?.messages) return complete(body, response);
  const orderId = /^\/orders\/(\d+)$/.exec(url)?.[1];
  const answer = orderId
    ? { orderId, state: 'damaged', total: Number(orderId) }
    : url === '/refunds' && { refunded: true };
  response.writeHead(answer ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(answer || {}));
});
server.listen(Number(process.argv[2] ?? 9090), '127.0.0.1', () =>
  console.log(`The scripted model and the shop are at http://127.0.0.1:${server.address().port}`),
);
