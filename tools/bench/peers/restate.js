import { createServer } from 'node:http2';
import * as restate from '@restatedev/restate-sdk';
import { callsTool, serve, tally, write } from '../../../dist/tools/bench/src/inside/peer.js';

const { RESTATE_INGRESS_URL, RESTATE_SERVICE_PORT } = process.env;

const events = restate.service({
  name: 'events',
  handlers: {
    async handle(ctx, event) {
      if (callsTool) await ctx.run('write', () => write(event));
      tally(event);
    },
    // Its ingress takes one invocation a request, so a batch is one invocation that sends the others.
    async fanOut(ctx, batch) {
      const client = ctx.serviceSendClient(events);
      for (const event of batch) client.handle(event, restate.rpc.sendOpts({ idempotencyKey: event.bizKey }));
    },
  },
  options: { journalRetention: 0 },
});

const handler = restate.createEndpointHandler({ services: [events], logger: () => undefined });
createServer(handler).listen(Number(RESTATE_SERVICE_PORT), '127.0.0.1');

// HTTP senders go straight to the ingress; this serves the Kafka source.
await serve({
  async addAll(batch) {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(batch) };
    const response = await fetch(`${RESTATE_INGRESS_URL}/events/fanOut/send`, request);
    const text = await response.text();
    if (!response.ok) throw new Error(text);
  },
});
