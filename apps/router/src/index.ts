import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { TOPICS } from '#flows';
import { forgetHosts, type Ledger } from '#ledger';
import { BusServer, providing, startConsumer, type Platform, type Tier } from '#platform';
import { poll } from '#support';
import { Admission } from './admission.js';
import { Archiver } from './archiver.js';
import { Carrier } from './carrier.js';
import { Claims } from './claims.js';
import { Followers } from './followers.js';
import { Gates } from './gates.js';
import { Leases } from './leases.js';
import { Transitions } from './parked/transitions.js';
import { Releases } from './releases.js';
import { Replays } from './replays.js';
import { Retention } from './retention.js';
import { RouterController } from './router.controller.js';
import { Routes } from './routes.js';
import { StatsController } from './stats.controller.js';
import { Bidding } from './team/bidding.js';
import { Negotiator } from './team/negotiator.js';
import { StrandedAwards } from './team/stranded-awards.js';
import { Timers } from './timers.js';
import { Watched } from './watched.js';
import { Withheld } from './withheld.js';

@Module({
  imports: [ScheduleModule.forRoot()],
  controllers: [RouterController, StatsController],
  providers: [
    Admission,
    Archiver,
    Bidding,
    Carrier,
    Claims,
    Followers,
    Gates,
    Leases,
    Negotiator,
    Releases,
    Replays,
    Retention,
    Routes,
    StrandedAwards,
    Timers,
    Transitions,
    Watched,
    Withheld,
  ],
})
class RouterModule {}

const STOP_WAIT_MS = 5000;

export async function startRouter(platform: Platform, ledger: Ledger): Promise<Tier> {
  await ledger.keysLoaded;
  // The folder's lock proves that every earlier host is gone, so their runs need not wait out a lease.
  if (!platform.environment.servers) await forgetHosts(ledger.db, 0);
  const server = new BusServer(platform, {
    group: 'router',
    topics: {
      events: [TOPICS.urgentEvents, TOPICS.events],
      outcomes: [TOPICS.outcomes],
      parked: [TOPICS.parked],
      history: [TOPICS.history],
      beats: [TOPICS.beats],
      stats: [TOPICS.stats],
    },
    // Events wait for their withheld records. A wider window would only keep more objects alive for the garbage collector to copy.
    maxPending: 3000,
  });
  const app = await startConsumer(providing(RouterModule, [platform, ledger]), server);
  const subscription = server.subscription!;
  const bidding = app.get(Bidding);
  return {
    get ready() {
      return subscription.ready;
    },
    get alive() {
      return subscription.alive && bidding.alive;
    },
    async stop(hurry) {
      subscription.pause();
      await poll(STOP_WAIT_MS, () => app.get(RouterController).idle || undefined, hurry);
      await app.close();
    },
  };
}
