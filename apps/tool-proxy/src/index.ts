import { Module } from '@nestjs/common';
import { TOPICS } from '#flows';
import type { Ledger } from '#ledger';
import { BusServer, providing, startConsumer, type Platform, type Tier } from '#platform';
import { poll } from '#support';
import { Breakers } from './breakers.js';
import { CallsController } from './calls.controller.js';
import { Catalogue } from './catalogue.js';
import { Commons } from './commons/commons.js';
import { Confirmations } from './confirmations.js';
import { DetachedCalls } from './detached-calls.js';
import { Directory } from './directory.js';
import { Fallbacks } from './fallbacks.js';
import { Health } from './health.js';
import { Journal } from './journal.js';
import { Limits } from './limits.js';
import { Memory } from './memory.js';
import { Spending } from './spending.js';
import { ToolCalls } from './tool-calls.js';
import { Secrets, Tools } from './tools.js';
import { Crawling } from './web/crawling.js';
import { WebServices } from './web/services.js';
import { Writes } from './writes.js';

@Module({
  controllers: [CallsController],
  providers: [
    Breakers,
    Catalogue,
    Commons,
    Confirmations,
    Crawling,
    DetachedCalls,
    Directory,
    Fallbacks,
    Health,
    Journal,
    Limits,
    Memory,
    Spending,
    ToolCalls,
    Tools,
    WebServices,
    Writes,
  ],
})
class ToolProxyModule {}

/** `env` is where secrets are read from; no other tier is given it. */
export async function startToolProxy(platform: Platform, ledger: Ledger, env: Secrets['env']): Promise<Tier> {
  await ledger.keysLoaded;
  const server = new BusServer(platform, {
    group: 'tool-proxy',
    topics: { calls: [TOPICS.calls] },
    maxPending: 10_000,
  });
  const app = await startConsumer(providing(ToolProxyModule, [platform, ledger, new Secrets(env)]), server);
  const subscription = server.subscription!;
  return {
    get ready() {
      return subscription.ready;
    },
    get alive() {
      return subscription.alive;
    },
    async stop(hurry) {
      await subscription.close();
      app.get(DetachedCalls).pause();
      // A write that is cut off has an unknown outcome, so calls under way are seen through.
      const idle = (): true | undefined => (app.get(CallsController).idle && app.get(DetachedCalls).idle) || undefined;
      await poll(platform.settings.drainMs, idle, hurry);
      await app.close();
    },
  };
}
