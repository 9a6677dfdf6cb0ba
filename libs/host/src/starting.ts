import { gateOf, holdsClaim, type Result } from '#flows';
import { HOT, takeTurn } from '#platform';
import { sleep } from '#support';
import type { Execution } from './execution.js';

/** A run whose turn under its agent's rate is further off than this is parked until then. */
const MAX_TURN_WAIT_MS = 500;

/** Learns what screening goes by. Undefined if the host knows it already. */
export function catchUp(execution: Execution): Promise<unknown> | undefined {
  const { gates, platform, cancelled } = execution.host;
  const refreshed = gates.refresh();
  if (!execution.tenure.wasRedelivered) return gates.isFresh ? undefined : refreshed;
  // A task that was queued before this host came may belong to an event whose cancellation it never heard of.
  const { family } = execution;
  return Promise.all([platform.hot.get(family.map(HOT.cancelled)), refreshed]).then(([marks]) => {
    for (const id of family.filter((_id, index) => marks[index])) cancelled.set(id, true);
  });
}

/** Waits for a turn under the agent's rate, or returns the suspension that does so. */
export async function waitForTurn({ host, run: { agent } }: Execution, perSec: number): Promise<Result | undefined> {
  const turn = await takeTurn(host.platform.hot, gateOf('agent', agent), perSec, MAX_TURN_WAIT_MS);
  if ('laterMs' in turn)
    return { kind: 'suspended', waits: [{ kind: 'agent', key: 'turn', target: agent, ms: turn.laterMs }] };
  if (turn.waitMs > 0) await sleep(turn.waitMs);
  return undefined;
}

/** Without the ledger's word, a repeated task could run beside its successor, or the next holder of its claim or award. */
export function needsPermit({ host, run, tenure }: Execution): boolean {
  if (run.handedOver) return false;
  if (run.lanes || holdsClaim(run)) return true;
  // An award is taken back only from an agent that has been absent, which one that has just bid is not.
  return !!run.offer && (tenure.wasRedelivered || Date.now() - run.since > host.platform.settings.leaseMs / 2);
}
