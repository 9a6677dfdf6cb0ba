import { BEATS_PER_LEASE, toBeats } from '#flows';
import { Loop, untilTick } from '#support';
import type { Bidder } from './bidder.js';
import type { Execution } from './execution.js';
import type { Host } from './host.js';

const UNTIL_READY_MS = 50;

/** Tells the routers that the host lives, which agents it takes work for, and how busy those with a profile are. */
export function heartbeatOf(host: Host, bidder: Bidder, executions: () => Iterable<Execution>): Loop {
  return new Loop('send a heartbeat', async () => {
    const { bus, inbox, settings } = host.platform;
    if (!bus.available || !inbox.subscription.ready) return UNTIL_READY_MS;
    const agents = host.takesWork ? [...host.agents.keys()] : [];
    const team = bidder.presences(
      (agent) => [...executions()].filter((one) => one.agent === agent && !one.run.offer).length,
    );
    host.platform.hint(toBeats({ host: host.address, agents, team }));
    return untilTick(settings.leaseMs / BEATS_PER_LEASE);
  });
}
